import { Lane } from '../../base/lanes';
import { type Conversation, GitError } from '../git';

/** Reads any number of files out of a repository through one `git cat-file --batch`, which starts at the first read. */
export class BlobReader {
  private readonly lane = new Lane();
  private git: Conversation | null = null;

  constructor(private readonly start: () => Promise<Conversation>) {}

  readonly read = (id: string): Promise<Buffer> =>
    this.lane.run(async () => {
      this.git ??= await this.start();
      const { input, output } = this.git;
      const next = async (): Promise<Buffer> => {
        const { done, value } = await output.next();
        if (done) throw new GitError(`Git failed: it ended while reading ${id}.`, undefined);
        return value;
      };
      input.write(`${id}\n`);
      // The answer is a line with the id, the type and the size, and then the content and a line end.
      let head = await next();
      while (!head.includes('\n')) head = Buffer.concat([head, await next()]);
      const from = head.indexOf('\n') + 1;
      const [, type, size] = head.toString('latin1', 0, from - 1).split(' ');
      if (size === undefined) throw new GitError(`Git failed: ${id} is ${type}.`, undefined);
      const to = from + Number(size);
      const chunks = [head];
      for (let length = head.length; length <= to; length += chunks.at(-1)?.length ?? 0) chunks.push(await next());
      return Buffer.concat(chunks).subarray(from, to);
    });

  async close(): Promise<void> {
    await this.lane.passed;
    this.git?.input.end();
    await this.git?.output.return?.();
    await this.git?.ended;
  }
}
