import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { IMAGE_EXTENSIONS, MAX_ATTACHMENT_BYTES } from '../../model/messages/attachment';
import type { MessageContent } from '../../model/messages/message';

const RETAINED_MS = 7 * 86_400_000;

/** Files that a message names by path instead of carrying: untrusted data, and pasted images. */
export class Attachments {
  private readonly folder: string;

  constructor(
    storage: string,
    private readonly unsent: { all(): Pick<MessageContent, 'text' | 'images'>[] },
  ) {
    this.folder = path.join(storage, 'attachments');
  }

  /** Returns the file's path. Saving the same content under the same id again changes nothing. */
  async save(id: string, extension: string, content: Uint8Array): Promise<string> {
    if (!/^[a-z0-9][\w-]{0,99}$/i.test(id)) {
      throw new Error('The id must be 1 to 100 letters, digits, "-" or "_", and start with a letter or digit.');
    }
    if (content.length > MAX_ATTACHMENT_BYTES)
      throw new Error('The content is over the limit of 20 MB, so nothing was sent.');
    await this.prepare();
    const file = path.join(this.folder, `${id}.${extension}`);
    const existing = await fs.lstat(file).catch(() => null);
    // `wx` never follows a link.
    if (!existing) await fs.writeFile(file, content, { flag: 'wx', mode: 0o600 });
    else if (!existing.isFile() || !(await fs.readFile(file)).equals(content)) {
      throw new Error(`The id ${id} has already been used for other content, so nothing was sent.`);
    }
    return file;
  }

  async saveImage(mime: string, content: Uint8Array, id: string = randomUUID().slice(0, 8)): Promise<string> {
    const extension = IMAGE_EXTENSIONS.get(mime);
    if (!extension) throw new Error('The image is not a PNG, JPEG, GIF or WebP.');
    return this.save(`image-${id}`, extension, content);
  }

  private async prepare(): Promise<void> {
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
    const found = await fs.lstat(this.folder);
    const uid = process.getuid?.();
    if (!found.isDirectory() || (uid !== undefined && (found.uid !== uid || (found.mode & 0o077) !== 0))) {
      throw new Error(`${this.folder} must be a real folder that only you can open (mode 0700), so nothing was sent.`);
    }
    await this.prune();
  }

  /** A file stays for as long as a draft or a waiting message names it. */
  private async prune(): Promise<void> {
    const waiting = this.unsent.all();
    for (const name of await fs.readdir(this.folder)) {
      const file = path.join(this.folder, name);
      const old = ((await fs.lstat(file).catch(() => null))?.mtimeMs ?? Date.now()) < Date.now() - RETAINED_MS;
      // By name, as a record from before the move to the shared folder has the former path.
      const named = (): boolean =>
        waiting.some(({ text, images }) => [text, ...images].some((it) => it.includes(name)));
      if (old && !named()) await fs.rm(file, { force: true, recursive: true });
    }
  }
}
