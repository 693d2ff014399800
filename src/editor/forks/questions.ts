// What the fork commands ask when they are run by hand.

import * as vscode from 'vscode';
import { RECENT_TURNS } from '../../model/forks/forkPlace';
import type { Access } from '../../model/thread/thread';
import type { Turn } from '../../model/transcript/transcript';
import { NoRepositoryError, NoSnapshotError, type Threads } from '../../threads/threads';
import { chosen } from '../ui/chosen';
import { confirm } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { quietly } from '../ui/progress';
import { turnLabel } from '../ui/prompts';
import { pickOne } from '../ui/quickPick';

/** Newest first. Earlier turns are reached from the panel, which pages back as far as the thread goes. */
async function turnItems(threads: Threads, id: string): Promise<(vscode.QuickPickItem & { turn: Turn })[]> {
  const turns = await threads.transcripts.read(id, RECENT_TURNS);
  const place = (index: number): string =>
    turns.length < RECENT_TURNS ? `turn ${index + 1}` : `${turns.length - index - 1} back`;
  return turns.map((turn, index) => ({ label: turnLabel(turn), description: place(index), turn })).reverse();
}

export async function pickTurn(threads: Threads, id: string, title: string, placeHolder: string): Promise<Turn> {
  const items = await turnItems(threads, id);
  if (items.length === 0) throw new Error('The thread has no turns yet.');
  return chosen(await pickOne(items, { title, placeHolder })).turn;
}

/** The last turn that a fork keeps. Undefined stands for the whole thread. */
export async function pickForkPoint(threads: Threads, id: string, title: string): Promise<string | undefined> {
  const [, ...earlier] = (await turnItems(threads, id)).filter(({ turn }) => turn.status !== 'running');
  if (earlier.length === 0) return undefined;
  const items = [
    { label: 'The whole thread', description: 'after its last finished turn', turn: undefined },
    ...earlier.map((item) => ({ ...item, description: `after ${item.description}` })),
  ];
  const placeHolder = 'The last turn that the fork keeps';
  return chosen(await pickOne(items, { title, placeHolder })).turn?.id;
}

/** Names a fork's point, for the end of a title. */
export async function afterTurn(threads: Threads, id: string, turnId: string): Promise<string> {
  const item = (await turnItems(threads, id)).find(({ turn }) => turn.id === turnId);
  return item ? ` after “${plain(item.label, 40)}” (${item.description})` : ' after an earlier turn';
}

export async function askForWorktree(title: string): Promise<boolean> {
  const items = [
    {
      label: '$(git-branch) In a new worktree',
      detail: 'With the files as they were before this turn',
      worktree: true,
    },
    { label: '$(folder) In the same folder', detail: "Sharing today's files with the source", worktree: false },
  ];
  return chosen(await pickOne(items, { title, placeHolder: 'Where the fork works' })).worktree;
}

/** A worktree is there to be written in, which a fork of a read-only thread could not do unasked. */
export async function askForAccess(threads: Threads, id: string, title: string): Promise<Access | undefined> {
  const { sandbox, permissionProfile } = await threads.catalog.settings(id);
  if (sandbox?.mode !== 'read-only' || permissionProfile) return undefined;
  const items = [
    {
      label: '$(edit) Allow Writing in the Worktree',
      detail: "The source's files stay out of reach",
      access: 'workspace-write',
    },
    { label: '$(lock) Stay Read-Only', detail: 'No file changes without approval', access: undefined },
  ] as const;
  const options = { title, placeHolder: 'The source thread is read-only' };
  return chosen(await pickOne(items, options)).access;
}

/** Runs `make`. If the files cannot be had as asked, it says why and offers what can be had. */
export async function withOffers<T>(
  make: (change: { currentFiles?: true; worktree?: false }) => Promise<T>,
  mayBePlain: boolean,
): Promise<T> {
  const attempt: typeof make = async (change) => quietly('Forking…', () => make(change));
  try {
    return await attempt({});
  } catch (error) {
    if (error instanceof NoSnapshotError) {
      const why = "Snapshots are taken while this window runs or shows a thread. Today's files may hold later changes.";
      if (await confirm('There is no snapshot of the files at that turn.', why, "Use Today's Files"))
        return attempt({ currentFiles: true });
    } else if (error instanceof NoRepositoryError && mayBePlain) {
      const why = `${error.message} It shares its files with the source.`;
      if (await confirm('The fork cannot have a worktree.', why, 'Fork Without One'))
        return attempt({ worktree: false });
    } else throw error;
    throw new vscode.CancellationError();
  }
}
