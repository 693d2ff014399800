import path from 'node:path';
import untildify from 'untildify';
import { checkPath } from '../../../base/disk/userPath';
import type { ExecFork, ExecOptions } from '../../../codex/exec/forkArguments';
import { checkText } from '../../../model/messages/message';
import { type Access, withAccess } from '../../../model/thread/thread';
import type { Routes } from '../../live/routes';
import { forkSettings } from './forkSettings';

export interface HeadlessRequest extends ExecOptions {
  threadId: string;
  text?: string;
  cwd?: string;
  provider?: string;
  effort?: string;
  /** Another name for `sandbox`, as the other commands call it. */
  access?: Access;
  fullAuto?: boolean;
  timeoutMs?: number;
}

/** The longest that a Node timer can wait. It fires at once for anything more. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** What to run for a request: the source's settings but for what it changes, with its text and paths checked. */
export async function planFork(request: HeadlessRequest, sourceThreadId: string, routes: Routes): Promise<ExecFork> {
  const { text, timeoutMs, outputSchema, outputLastMessage } = request;
  if (text !== undefined) checkText(text);
  if (timeoutMs !== undefined && !(timeoutMs >= 1 && timeoutMs <= MAX_TIMEOUT_MS))
    throw new Error(`timeoutMs must be from 1 to ${MAX_TIMEOUT_MS}. Leave it out for no limit.`);
  const sandbox = sandboxOf(request);
  const source = await forkSettings(routes, sourceThreadId, { ...request, access: sandbox });
  // Under "untrusted" each write needed the user's approval, which a headless run cannot ask for.
  const settings = !sandbox && source.approvalPolicy === 'untrusted' ? withAccess(source, 'read-only') : source;
  const locate = (typed: string): string => path.resolve(settings.cwd ?? '', untildify(typed));
  // Codex only warns when it cannot write this file, and exits with 0.
  if (outputLastMessage) await checkPath(path.dirname(locate(outputLastMessage)), 'folder');
  return {
    ...request,
    sourceThreadId,
    settings,
    sandbox,
    model: request.model?.trim(),
    images: await Promise.all((request.images ?? []).map((image) => checkImage(locate(image)))),
    outputSchema: outputSchema && (await checkPath(locate(outputSchema), 'file')),
    outputLastMessage: outputLastMessage && locate(outputLastMessage),
  };
}

function sandboxOf(request: HeadlessRequest): Access | undefined {
  const { access, sandbox = access, fullAuto } = request;
  if (access && access !== sandbox) throw new Error('sandbox and access are one option, and they differ. Give one.');
  const asked = sandbox ?? (fullAuto ? 'workspace-write' : undefined);
  if (!request.dangerouslyBypassApprovalsAndSandbox) return asked;
  if (asked && asked !== 'danger-full-access')
    throw new Error(`dangerouslyBypassApprovalsAndSandbox would remove the ${asked} sandbox asked for. Give one.`);
  return 'danger-full-access';
}

function checkImage(file: string): Promise<string> {
  if (file.includes(','))
    throw new Error(`Codex splits an image's path at commas, so it cannot attach ${file}. Rename or move it.`);
  return checkPath(file, 'file');
}
