// Shapes that occur in users' rollouts. test/fixtures/cases holds a small, newly written example of each.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { threadMarkdown } from '../../../src/model/transcript/markdownExport';
import type { Turn } from '../../../src/model/transcript/transcript';
import { PROJECT_ROOT } from '../../support/scratchCodex';
import {
  call,
  completed,
  event,
  fileOf,
  header,
  item,
  legacyTurn,
  line,
  naming,
  result,
  started,
  turn,
  unmarkedTurn,
  uuid,
} from './rolloutLines';
import { find, openHome, said, scratchHome } from './scratchHome';

const CASES = path.join(PROJECT_ROOT, 'test/fixtures/cases');
const ID = uuid(1);

async function readCase(serial: number) {
  const id = `${serial < 10 ? '019f0000' : '019fc000'}-0000-7000-8000-${String(serial).padStart(12, '0')}`;
  const { home } = openHome(CASES);
  await home.refresh();
  const [thread, turns] = [home.threads.get(id), await home.readTurns(id)];
  if (!thread) throw new Error(`Case ${serial} is not listed.`);
  const hits = async (query: string) =>
    (await find(home, query)).filter(({ threadId }) => threadId === id).map(({ turnId }) => turnId);
  return { id, home, thread, title: thread.title, turns, hits, exported: threadMarkdown(thread, turns) };
}

/** What Codex did in each turn, between its prompts and answers. */
const work = (turns: readonly Turn[]) =>
  turns.map(({ items }) => items.filter(({ type }) => type !== 'user' && type !== 'agent'));

/** The turns of these lines, once it is checked that a history which got them one at a time shows the same. */
async function read(...lines: string[]) {
  const { home, append } = scratchHome();
  append(fileOf(ID), header(ID));
  const history = await home.openHistory(ID);
  for (const each of lines.join('').split(/(?<=\n)/)) {
    append(fileOf(ID), each);
    await history.catchUp();
    expect(history.turns).toEqual(await home.readTurns(ID));
  }
  return history.turns;
}

const running = (session: number, output = '') => `Process running with session ID ${session}\nOutput:\n${output}`;
const exited = (code: number, output = '') => `Process exited with code ${code}\nOutput:\n${output}`;
const run = (id: string, cmd: string, outcome: string) => call(id, 'exec_command', { cmd }) + result(id, outcome);
const poll = (id: string, session: number, outcome: string) =>
  call(id, 'write_stdin', { session_id: session }) + result(id, outcome);
const ended = (id: string, turnId: string, output: string) =>
  event('exec_command_end', {
    call_id: id,
    process_id: '7',
    turn_id: turnId,
    command: ['bash', '-lc', 'make'],
    aggregated_output: output,
    exit_code: 2,
    status: 'failed',
  });

describe('a command whose result comes late', () => {
  test('is completed in the turn that started it, in the transcript, the search and the export', async () => {
    const { turns, hits, exported } = await readCase(1);
    const done = { type: 'command', status: 'completed', exitCode: 0 };
    expect(work(turns)).toMatchObject([
      [{ ...done, command: 'make all', output: 'starting\nBUILD-SUCCEEDED\n' }],
      [{ ...done, command: 'make test', output: 'starting\n12 passed\n' }],
      [],
      [{ ...done, command: 'make lint', output: 'starting\nLINT-CLEAN\n' }],
    ]);
    expect(await Promise.all(['BUILD-SUCCEEDED', '12 passed', 'LINT-CLEAN'].map(hits))).toEqual([
      ['t1'],
      ['t2'],
      ['t4'],
    ]);
    expect(exported).toMatch(/make test\nstarting\n12 passed\n```\n\nExit code 0\n.*## Turn 3/s);
  });

  test('reads the same when the thread is paged back, or followed line by line', async () => {
    const { id, home, turns } = await readCase(1);
    const history = await home.openHistory(id, 1);
    while (history.hasEarlier) await history.loadEarlier();
    expect(history.turns).toEqual(turns);
    const file = path.join(CASES, `sessions/2026/07/01/rollout-2026-07-01T10-00-00-${id}.jsonl`);
    expect(work(await read(fs.readFileSync(file, 'utf8').replace(/^.*\n/, '')))).toEqual(work(turns));
  });

  test('gathers polls from several turns, but not those of a later command with the same session id', async () => {
    const turns = await read(
      legacyTurn('a', 'A', run('a1', 'serve', running(1, 'one '))),
      legacyTurn('b', 'B', poll('b1', 1, running(1, 'two '))),
      legacyTurn('c', 'C', poll('c1', 1, running(1, 'three')), run('c2', 'ls', exited(0))),
      legacyTurn('d', 'D', run('d1', 'make', running(1))),
      legacyTurn('e', 'E', poll('e1', 1, exited(2, 'broken'))),
    );
    expect(work(turns)).toMatchObject([
      [{ command: 'serve', output: 'one two three', status: 'cutShort' }],
      [],
      [{ command: 'ls' }],
      [{ command: 'make', output: 'broken', status: 'failed', exitCode: 2 }],
      [],
    ]);
  });

  test('is found by its poll in a file that marks no turns', async () => {
    const turns = await read(
      unmarkedTurn('A'),
      run('a', 'make', running(1)),
      unmarkedTurn('B'),
      poll('b', 1, exited(0)),
    );
    expect(work(turns)).toMatchObject([[{ status: 'completed', exitCode: 0 }], []]);
  });

  test('is ended by an event in a later turn, and keeps the fuller of two outputs', async () => {
    const turns = await read(
      legacyTurn('a', 'A', run('a1', 'make', running(7))),
      legacyTurn(
        'b',
        'B',
        ended('a1', 'a', 'late'),
        call('b1', 'exec_command', { cmd: 'make' }) + ended('b1', 'b', 'a…z') + result('b1', exited(2, 'a to z')),
      ),
    );
    expect(work(turns)).toMatchObject([[{ output: 'late', exitCode: 2 }], [{ output: 'a to z', status: 'failed' }]]);
  });
});

describe('a script', () => {
  const begin = (id: string, input: string) =>
    line('response_item', { type: 'custom_tool_call', call_id: id, name: 'exec', input });
  const end = (id: string, printed: unknown[], how = 'completed') => {
    const texts = [`Script ${how}\nWall time 0.2 seconds\nOutput:\n`, ...printed];
    const output = texts.map((each) => ({
      type: 'input_text',
      text: typeof each === 'string' ? each : JSON.stringify(each),
    }));
    return line('response_item', { type: 'custom_tool_call_output', call_id: id, output });
  };
  const script = (id: string, input: string, ...printed: unknown[]) => begin(id, input) + end(id, printed);
  const workOf = async (...lines: string[]) => work(await read(legacyTurn('t', 'Go', ...lines)))[0];
  const MAKE = 'await tools.exec_command({cmd: "make"})';
  const FAILED = { exit_code: 2, output: 'no' };

  test('that runs a command shows as that command, in the transcript, the search and the export', async () => {
    const { turns, hits, exported } = await readCase(2);
    expect(work(turns)).toMatchObject([
      [{ type: 'command', command: 'make test', status: 'failed', exitCode: 2, output: '1 test failed\n' }],
    ]);
    expect(await hits('1 test failed')).toEqual(['t1']);
    expect(exported).toContain('$ make test\n1 test failed\n```\n\nExit code 2');
  });

  test.each([
    `text(${MAKE})`,
    `// @exec: {"yield_time_ms": 9}\nconst r = await tools.exec_command({'cmd': \`make\`, tty: true,});\ntext(r);\n`,
    `const cmd = 'm\\x61ke'; let r = await tools.exec_command({cmd}); text(JSON.stringify(r, null, 2))`,
  ])('is read however it is spelt: %j', async (input) => {
    expect(await workOf(script('s', input, FAILED))).toMatchObject([{ command: 'make', exitCode: 2, output: 'no' }]);
  });

  test('that prints only the output gives no exit code, whatever that output looks like', async () => {
    expect(await workOf(script('s', `text((${MAKE}).output)`, FAILED))).toMatchObject([
      { command: 'make', status: 'unknown', exitCode: null, output: JSON.stringify(FAILED) },
    ]);
  });

  test('gives each of several commands its own result, and a later script’s poll to its command', async () => {
    const two = `const a = ${MAKE}; const b = await tools.exec_command({cmd: "serve"}); text(b); text(a)`;
    expect(
      await workOf(
        script('s', two, { session_id: 4, output: 'up ' }, FAILED),
        script('p', 'text(await tools.write_stdin({session_id: 4}))', { exit_code: 0, output: 'down' }),
      ),
    ).toMatchObject([
      { command: 'make', exitCode: 2 },
      { command: 'serve', status: 'completed', output: 'up down' },
    ]);
  });

  test.each([
    `if (load("x")) text(${MAKE})`,
    `for (const n of load("x")) text(${MAKE})`,
    `const r = ${MAKE}; if (r.exit_code) text(${MAKE}); else text(r)`,
    `const r = ${MAKE}; if (r.exit_code) text(r); else text(r.output)`,
    `const rs = await Promise.all([${MAKE}, ${MAKE}]); text(rs.map((r) => r.output).join(","))`,
    `text(await Promise.race([tools.exec_command({cmd: "make"})]))`,
    `tools.exec_command({cmd: "serve"}); text(${MAKE})`,
    `const n = [${'1,'.repeat(99)}]; ${'for (const _ of n) '.repeat(9)}; text(${MAKE})`,
    'text(await tools.exec_command({cmd: "make " + load("x")}))',
    'text(await tools.exec_command({cmd: "make", ...load("x")}))',
    `const r = ${MAKE}; r.exit_code = 2; text(r)`,
    `${MAKE}; text('{"exit_code":2,"output":"no"}')`,
    `text(${MAKE}); text(${MAKE})`,
    'text(tools.exec_command({cmd: "make"}))',
    'text(await tools.write_stdin({session_id: 4}))',
    `text(${MAKE}`,
  ])('that cannot be read with certainty stays a script: %j', async (input) => {
    expect(await workOf(script('s', input, FAILED))).toMatchObject([
      { type: 'tool', name: 'exec', input, output: JSON.stringify(FAILED), status: 'unknown' },
    ]);
  });

  test('that runs commands at once gives each its own outcome', async () => {
    const { turns, exported } = await readCase(13);
    expect(work(turns)).toMatchObject([
      [
        { command: 'make lint', status: 'completed' },
        { command: 'make test', status: 'failed' },
      ],
    ]);
    expect(exported).toContain('$ make test\n1 test failed\n```\n\nExit code 2');
  });

  const PASSED = { exit_code: 0, output: 'yes' };
  const BOTH = '["lint", "test"].map((goal) => tools.exec_command({cmd: "make " + goal}))';
  const ALL = `const rs = await Promise.all(${BOTH});`;
  test.each([
    [`${ALL} for (let i = 0; i < rs.length; i++) text(rs[i])`, [PASSED, FAILED]],
    [`${ALL} text(rs)`, [[PASSED, FAILED]]],
    [`${ALL} for (const {output, exit_code} of rs) text({output, exit_code})`, [PASSED, FAILED]],
    [
      `${ALL} rs.forEach((r, i) => text({i, ...r}))`,
      [
        { i: 0, ...PASSED },
        { i: 1, ...FAILED },
      ],
    ],
    [`${ALL} rs.forEach((r, i) => text(\`#\${i + 1} \${r.output} (\${r.exit_code})\`))`, ['#1 yes (0)', '#2 no (2)']],
    [`text(await Promise.allSettled(${BOTH}))`, [[PASSED, FAILED].map((value) => ({ status: 'fulfilled', value }))]],
  ])('is read however it gathers and prints its results: %j', async (input, printed) => {
    expect(await workOf(script('s', input, ...printed))).toMatchObject([
      { command: 'make lint', status: 'completed', output: 'yes' },
      { command: 'make test', status: 'failed', output: 'no' },
    ]);
  });

  test('that prints a session id only if there is one is joined with its poll', async () => {
    const input = `const r = ${MAKE}; text(r.output); if (r.session_id) text("SESSION=" + r.session_id)`;
    expect(
      await workOf(
        script('a', input, 'quick'),
        script('b', input, 'slow ', 'SESSION=4'),
        poll('p', 4, exited(2, 'no')),
      ),
    ).toMatchObject([
      { output: 'quick', status: 'unknown' },
      { output: 'slow no', status: 'failed' },
    ]);
  });

  test('that yields is finished by its wait, in the transcript, the search and the export', async () => {
    const { turns, hits, exported } = await readCase(12);
    expect(work(turns)).toMatchObject([[{ command: 'make test', status: 'failed', exitCode: 2 }]]);
    expect([await hits('1 test failed'), exported.includes('Exit code 2')]).toEqual([['t1'], true]);
  });

  const YIELDED = 'running with cell ID 3';
  const wait = call('w', 'wait', { cell_id: '3' });
  test('that yields keeps what it printed first, and is not completed until a wait says so', async () => {
    const first = begin('s', `text(${MAKE}); text(${MAKE})`) + end('s', [PASSED], YIELDED);
    expect(await workOf(first, wait, end('w', [FAILED]))).toMatchObject([{ exitCode: 0 }, { exitCode: 2 }]);
    expect(await workOf(first, wait, end('w', [], YIELDED))).toMatchObject([{ name: 'exec', status: 'cutShort' }]);
    expect(await workOf(first, wait, end('w', [], 'terminated'))).toMatchObject([{ name: 'exec', status: 'stopped' }]);
    expect(await workOf(wait, end('w', [FAILED]))).toMatchObject([{ name: 'wait', status: 'unknown' }]);
  });

  test('that threw is a failed script', async () => {
    expect(await workOf(begin('s', `text(${MAKE})`), end('s', ['Script error'], 'failed'))).toMatchObject([
      { type: 'tool', status: 'failed', output: 'Script error' },
    ]);
  });

  test('keeps its command beside an edit that Codex recorded itself', async () => {
    const changes = { a: { type: 'add', content: 'a\n' } };
    const edit = event('patch_apply_end', { call_id: 'exec-1', success: true, changes });
    const patch = 'await tools.apply_patch("*** Begin Patch\\n*** Add File: a\\n+a\\n*** End Patch");';
    const around = (input: string) => workOf(begin('s', patch + input), edit, end('s', [FAILED]));
    expect(await around(`text(${MAKE})`)).toMatchObject([{ type: 'edit' }, { type: 'command', exitCode: 2 }]);
    expect(await around(`if (1) text(${MAKE})`)).toMatchObject([{ type: 'edit' }, { name: 'exec' }]);
  });

  test('does not double a command that Codex records after the script has ended', async () => {
    const recorded = { type: 'CommandExecution', id: 'exec-1', command: ['bash', '-lc', 'make'], exit_code: 0 };
    const turns = await read(turn('t', 'Go', script('s', `text((${MAKE}).output)`, ''), item('t', recorded)));
    expect(work(turns)).toMatchObject([[{ command: 'make', exitCode: 0 }]]);
  });
});

test('the desktop app’s note about a linked chat is not the title, the prompt or a search hit', async () => {
  const { title, hits, exported } = await readCase(3);
  expect([title, await hits('basket page'), await hits('linked chat')]).toEqual(['Add a basket page', ['t1'], []]);
  expect(exported).toContain('**You**\n\n> Add a basket page\n');
  expect(exported).not.toContain('linked chat');
});

test('a review that recorded its prompt twice has one', async () => {
  const { title, turns, hits, exported } = await readCase(4);
  expect([title, said(turns)]).toEqual(['Check the basket', ['Check the basket', 'No findings.']]);
  expect([await hits('the basket'), exported.match(/\*\*You/g)]).toEqual([['r1'], ['**You']]);
});

test('a prompt that the user did send twice stays twice, also straight after a review', async () => {
  const again = event('user_message', { message: 'Go' });
  const turns = await read(event('entered_review_mode'), legacyTurn('r', 'Go', again), legacyTurn('t', 'Go', again));
  expect(turns.map((each) => said([each]))).toEqual([['Go'], ['Go', 'Go']]);
});

test('a review with its prompt twice is one turn in a file that marks none, as 0.98 writes it', async () => {
  const asked = event('user_message', { message: 'Check' });
  const review = [event('entered_review_mode'), asked, asked, event('exited_review_mode')];
  const turns = await read(
    unmarkedTurn('A'),
    ...review,
    event('agent_message', { message: 'Fine.' }),
    unmarkedTurn('B'),
  );
  expect(turns.map((each) => said([each]).join(' '))).toEqual(['A Done.', 'Check Fine.', 'B Done.']);
});

test('a patch that failed says so in the transcript and the export', async () => {
  const { turns, exported } = await readCase(5);
  expect(work(turns)).toMatchObject([[{ type: 'edit', status: 'failed' }]]);
  expect(exported).toContain('Edit failed.');
});

test('a legacy command that was declined or stopped is not said to have failed', async () => {
  const turns = await read(
    started('t'),
    run('a', 'rm a', 'exec command rejected by user'),
    run('b', 'rm b', 'exec_command failed for `rm b`: CreateProcess { message: "Rejected(\\"rejected by user\\")" }'),
    run('c', 'cat log', exited(1, 'aborted by user')),
    run('d', 'make', 'aborted by user after 1.7s'),
    completed('t'),
  );
  expect(turns[0].items.map(({ status }) => status)).toEqual(['declined', 'declined', 'failed', 'stopped']);
});

test('a tool search is completed by its output, which names the tools', async () => {
  const { turns, hits } = await readCase(11);
  expect(work(turns)).toMatchObject([[{ name: 'tool search', status: 'completed', output: 'list_pulls' }]]);
  expect(await hits('list_pulls')).toEqual(['t1']);
});

test.each([
  [14, 'Add a basket page', 'source_thread_id'],
  [18, 'Make the button green', 'Current URL'],
])(
  'what the desktop app wraps a prompt in is not the title, the export or a hit (%i)',
  async (serial, words, added) => {
    const { thread, hits, exported } = await readCase(serial);
    expect(thread).toMatchObject({ title: words, kind: 'interactive' });
    expect([await hits(words), await hits(added), exported.includes(added)]).toEqual([['t1'], [], false]);
  },
);

test('the automatic reviewer of approvals is titled as that', async () => {
  expect((await readCase(15)).thread).toMatchObject({ title: 'Automatic review of approvals', kind: 'subagent' });
});

test('a name that only the rollout holds is the title, and is found', async () => {
  const { title, hits } = await readCase(16);
  expect([title, await hits('basket totals')]).toEqual(['Fix basket totals', [null]]);
});

test('a name in the rollout outlasts later turns, and gives way to a later name', async () => {
  const { home, append } = scratchHome();
  const named = (thread_name: string, thread_id = ID) => event('thread_name_updated', { thread_id, thread_name });
  const later = (id: string) => legacyTurn(id, 'More', line('turn_context', { turn_id: id, cwd: '/shop' }));
  const titleAfter = async (text: string, file = fileOf(ID)) => {
    append(file, text);
    await home.refresh();
    return home.threads.get(ID)?.title;
  };
  expect(await titleAfter(header(ID, { cli_version: '0.126.0' }) + named('First') + later('a'))).toBe('First');
  expect(await titleAfter(later('b') + named('Another thread’s', uuid(2)))).toBe('First');
  expect(await titleAfter(named('Second'))).toBe('Second');
  expect(await titleAfter(naming(ID, 'Third'), 'session_index.jsonl')).toBe('Third');
});

test('a whole last line counts although it has no line end', async () => {
  const { thread, turns } = await readCase(17);
  expect([thread.lastTurnStatus, turns[0].status]).toEqual(['completed', 'completed']);
});

test('the reply to a question that did not wait is in words', async () => {
  const { hits, exported } = await readCase(19);
  expect(exported).toMatch(/> Question: One coupon per order or per item\?\W+Answer: Per order\n\n\*\*Codex/);
  expect([await hits('per order'), await hits('questionItemId')]).toEqual([['t2'], []]);
});

test('a file that begins at a compaction has the prompts that the compaction kept', async () => {
  const { title, turns, hits, exported } = await readCase(20);
  expect(said(turns)).toEqual(['Design the coupon table', 'Add an index to it', 'go on', 'Done.']);
  expect([title, await hits('an index')]).toEqual(['Design the coupon table', [turns[0].id]]);
  expect(exported).toContain('**You**\n\n> Add an index to it');
});

test('a later compaction repeats no prompt, and Codex’s own context is none', async () => {
  const kept = (...texts: string[]) =>
    line('compacted', { replacement_history: texts.map((text) => ({ role: 'user', content: [{ text }] })) });
  const turns = await read(kept('<environment_context>', 'A'), legacyTurn('b', 'B', kept('A', 'B')), kept('A', 'B'));
  expect(turns.map((each) => said([each]))).toEqual([['A'], ['B']]);
});
