/** Runs operations in order for each key, and different keys at once. */
export class Lanes {
  private readonly lanes = new Map<string, { tail: Promise<unknown>; length: number }>();

  run<T>(key: string, operation: () => Promise<T>): Promise<T> {
    const lane = this.lanes.get(key) ?? { tail: Promise.resolve(), length: 0 };
    this.lanes.set(key, lane);
    lane.length++;
    const result = lane.tail.then(operation).finally(() => {
      if (--lane.length === 0) this.lanes.delete(key);
    });
    lane.tail = result.catch(() => {});
    return result;
  }

  /** Operations running or waiting. */
  length(key: string): number {
    return this.lanes.get(key)?.length ?? 0;
  }

  get busy(): boolean {
    return this.lanes.size > 0;
  }

  async drained(): Promise<void> {
    while (this.busy) await Promise.all([...this.lanes.values()].map((lane) => lane.tail));
  }
}
