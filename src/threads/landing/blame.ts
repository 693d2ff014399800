// Why the check fails for a task alone on its target, and which landed task it clashes with.

import type { Git, GitCall } from '../../git/git';
import { treeOf } from '../../git/revisions';
import type { Failure, Landing, Setback } from '../../model/forks/landing';
import type { Member } from './queueWorktree';
import type { Layer, Stacks } from './stacks';
import { firstToClash, landedSince } from './suspects';
import type { Verdicts } from './verdicts';

export interface Inquiry {
  git: Git;
  call: GitCall;
  landings: Landing[];
  stacks: Stacks;
  verdicts: Verdicts;
  signal: AbortSignal;
}

export function failed(failure: Failure): Extract<Setback, { type: 'failure' }> {
  return { type: 'failure', failure, others: [], isTargetBroken: false, failedOn: null };
}

/** `layer` holds one task. Null if that passes after all, with a fresh set-up. */
export async function blame({ git, call, landings, verdicts, signal }: Inquiry, layer: Layer): Promise<Setback | null> {
  const { from, members } = layer;
  const known = verdicts.failureOf(layer);
  const failure = known?.isFirm ? known.failure : await verdicts.check(layer, signal, true);
  if (!failure) return null;
  if (failure.blamesSandbox || failure.end.type === 'broken') return failed(failure);
  if (!(await verdicts.passes({ commit: from, tree: await treeOf(git, call, from), members }, signal)))
    return { ...failed(failure), isTargetBroken: true };
  const suspects = await landedSince(git, call, landings, from, members[0]?.landing.head ?? from);
  const others = suspects.map(({ taskId }) => taskId);
  return { ...failed(failure), others, failedOn: others.length > 0 ? from : null };
}

/** The landed task, if any, from which on `member` fails. It is known to fail on `tip`. */
export async function narrow(inquiry: Inquiry, member: Member, tip: string): Promise<string[]> {
  const { git, call, landings, stacks, verdicts, signal } = inquiry;
  const suspects = await landedSince(git, call, landings, tip, member.landing.head ?? tip);
  const found = await firstToClash(suspects, tip, async (commit) => {
    const stacked = await stacks.one(call, commit, member);
    return !('commit' in stacked) || verdicts.passes({ ...stacked, members: [member] }, signal);
  });
  return found ? [found] : [];
}
