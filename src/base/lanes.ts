/** Runs tasks one at a time, in order. */
export class Lane {
  /** The number of tasks that are running or waiting. */
  length = 0;
  private tail: Promise<unknown> = Promise.resolve();

  run<T>(task: () => T | Promise<T>): Promise<T> {
    this.length++;
    const result = this.tail.then(task).finally(() => this.length--);
    this.tail = result.catch(() => {});
    return result;
  }

  /** Resolves when the tasks given so far have ended, whether they succeeded or failed. */
  get passed(): Promise<unknown> {
    return this.tail;
  }
}

/** Runs tasks with the same key one at a time, in order. Tasks with different keys do not wait for each other. */
export class Lanes {
  private readonly lanes = new Map<string, Lane>();

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const lane = this.lanes.get(key) ?? new Lane();
    this.lanes.set(key, lane);
    return lane.run(task).finally(() => {
      if (this.length(key) === 0) this.lanes.delete(key);
    });
  }

  length(key: string): number {
    return this.lanes.get(key)?.length ?? 0;
  }

  /** Resolves when the tasks given so far for this key have ended. */
  async passed(key: string): Promise<void> {
    await this.lanes.get(key)?.passed;
  }

  get busy(): boolean {
    return this.lanes.size > 0;
  }

  async drained(): Promise<void> {
    while (this.busy) await Promise.all([...this.lanes.values()].map((lane) => lane.passed));
  }
}
