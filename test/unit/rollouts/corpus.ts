import fs from 'node:fs';
import path from 'node:path';
import { PROJECT_ROOT } from '../../support/scratchCodex';

export const CORPUS = path.join(PROJECT_ROOT, 'test/fixtures/corpus');

export interface ExpectedThread {
  id: string;
  scenario: string;
  writerVersion: string;
  format: string;
  files: string[];
  name: string | null;
  firstOwnPrompt: string | null;
  cwd: string | null;
  lastCwd: string | null;
  kind: string;
  forkedFromId: string | null;
  forkPoint: { inheritedTurns: number; lastTurnId: string | null } | null;
  parentThreadId: string | null;
  archived: boolean;
  turns: { id: string | null; status: string; inherited?: boolean; failureNotRecorded?: boolean }[];
  messages: { role: string; text: string; turn: number }[];
  removedTexts?: string[];
}

export const expectedThreads: ExpectedThread[] = JSON.parse(
  fs.readFileSync(path.join(CORPUS, 'expected.json'), 'utf8'),
).threads;

/** The corpus thread whose scenario starts so. */
export function corpusThread(scenario: string, version = '0.177.3') {
  const thread = expectedThreads.find((each) => each.writerVersion === version && each.scenario.startsWith(scenario));
  if (!thread) throw new Error(`The corpus has no "${scenario}" thread from ${version}.`);
  return { ...thread, file: thread.files.at(-1) ?? '' };
}
