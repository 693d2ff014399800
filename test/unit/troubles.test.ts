import { expect, test } from 'vitest';
import { checkTrouble } from '../../src/threads/tasks/fixing/troubles';

const FAILURE = { of: 'check', script: 'npm test', end: { type: 'exited', exitCode: 1 }, output: 'Both broke' };
const PASSED = { id: 'own', stage: { type: 'exited', exitCode: 0 }, output: '', ranOn: { tree: 'left' } };
const FAILED = { ...PASSED, script: 'npm test', stage: FAILURE.end, output: 'Its own' };
const prompt = (text: string, inherited = false) => ({ inherited, items: [{ type: 'user', text }] });

/** What Send to Codex says, or why it does not, for a task that was handed back with the files `left`. */
async function said({ failure = {}, isTargetBroken = false, job = null as object | null, files = 'left' }) {
  const setback = { type: 'failure', failure: { ...FAILURE, ...failure }, isTargetBroken };
  const turns = [
    prompt('Of its source', true),
    prompt('Add tax'),
    prompt('This check fails. Ours'),
    prompt('In cents'),
  ];
  const parts = {
    catalog: { title: () => 'Task' },
    jobs: { read: () => job },
    landings: {
      of: () => ({ target: 'main', work: 'left', stage: { type: 'returned', setback } }),
      clashedWith: () => ['tax'],
    },
    standings: { of: async () => ({ files }) },
    transcripts: { read: async () => turns },
  };
  const trouble = await checkTrouble(parts as never, { threadId: 'task' } as never);
  return 'text' in trouble ? trouble.text : `Refused: ${trouble.refusal}`;
}

test.for([
  ['before its own check has run', {}, /Both broke.*```\nAdd tax\n\nIn cents\n```$/s],
  ['though its own check passes', { job: PASSED }, /Both broke.*Add tax/s],
  ['for a set-up', { failure: { of: 'setup' } }, /^This set-up script fails.*Both broke/s],
  ['once its files have changed', { files: 'newer', job: PASSED }, /^Refused: .*no failed check/],
  ['if the sandbox caused it', { failure: { blamesSandbox: true } }, /^Refused: The sandbox/],
  ['if the target fails by itself', { isTargetBroken: true, job: FAILED }, /^Refused: This fails on main/],
] as const)("a handed-back task's failure, %s", async ([, situation, expected]) => {
  expect(await said(situation)).toMatch(expected);
});
