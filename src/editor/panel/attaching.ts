import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { baseName } from '../../base/disk/pathKey';
import { IMAGE_EXTENSIONS, MAX_ATTACHMENT_BYTES } from '../../model/messages/attachment';
import type { PageHost } from '../pages/page';
import { cite, selectedIn } from '../ui/excerpt';
import { prompting } from '../ui/focusReturn';

/** What the composer's Attach menu adds to the draft. */
export async function chooseAttachment(
  { codeEditor, threads }: PageHost,
  what: 'file' | 'image' | 'selection',
  cwd: string | null,
): Promise<{ text: string; images: string[] }> {
  if (what === 'selection') return { text: `${selectedIn(codeEditor.current)(cwd)}\n`, images: [] };
  const chosen = await prompting(
    vscode.window.showOpenDialog({
      title: what === 'file' ? 'Attach a File' : 'Attach an Image',
      openLabel: 'Attach',
      canSelectMany: true,
      defaultUri: cwd ? vscode.Uri.file(cwd + path.sep) : undefined,
      filters: what === 'image' ? { Images: [...IMAGE_EXTENSIONS.values(), 'jpeg'] } : undefined,
    }),
  );
  const files = (chosen ?? []).map(({ fsPath }) => fsPath);
  if (what === 'file') return { text: files.map((file) => `File: ${cite(file, cwd)}\n`).join(''), images: [] };
  // Each is copied, so that a message which waits in the queue still has it as it was.
  const copy = async (file: string): Promise<string> => {
    const extension = path.extname(file).slice(1).toLowerCase().replace('jpeg', 'jpg');
    const [mime = ''] = [...IMAGE_EXTENSIONS].find(([, known]) => known === extension) ?? [];
    if ((await stat(file)).size > MAX_ATTACHMENT_BYTES)
      throw new Error(`${baseName(file)} is over the limit of 20 MB.`);
    return threads.messages.saveImage(mime, await readFile(file));
  };
  return { text: '', images: await Promise.all(files.map(copy)) };
}
