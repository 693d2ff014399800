import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bundledRipgrep } from '../../bench/bundledRipgrep';
import { CORPUS, corpusThread } from './corpus';
import {
  answer,
  call,
  command,
  fileOf,
  header,
  item,
  legacyTurn,
  line,
  result,
  START,
  turn,
  turns,
  uuid,
} from './rolloutLines';
import { find, openHome, scratchHome } from './scratchHome';

const ID = uuid(1);

describe.each([
  ['with ripgrep', () => bundledRipgrep()],
  ['without ripgrep', () => null],
])('%s', (_how, locate) => {
  const corpus = () => openHome(CORPUS, { ripgrep: locate() }).home;
  const empty = () => scratchHome('empty', { ripgrep: locate() });
  const where = async (...given: Parameters<typeof find>) =>
    (await find(...given)).map((hit) => [hit.threadId, hit.turnId]);

  test('a string in turn 40 of an archived thread gives a snippet that opens that turn', async () => {
    const { home, append, warnings } = empty();
    const lines = turns(90).replace('"Prompt 40"', '"Where is the wombat kept?"');
    append(fileOf(ID, 'archived_sessions'), header(ID) + lines);
    expect(await find(home, 'WOMBAT')).toEqual([
      { threadId: ID, turnId: 'turn-40', snippet: 'Where is the wombat kept?', at: expect.any(Number) },
    ]);
    expect(await (await home.openHistory(ID)).reveal('turn-40')).toBe(true);
    expect(warnings).toEqual([]);
  });

  test.each(['0.149.0', '0.177.3'])('text that forks of a %s thread inherited is found once', async (version) => {
    const { id, turns: expected, messages } = corpusThread('chat', version);
    const fork = corpusThread('fork of fork', version).id;
    const text = messages[0]?.text ?? '';
    expect(await where(corpus(), text)).toEqual([[id, expected[0]?.id]]);
    expect(await where(corpus(), text, fork)).toEqual([[fork, expected[0]?.id]]);
  });

  test('a name is found in the thread that was given it, and not in forks that copied it', async () => {
    expect(await where(corpus(), 'old idea')).toEqual([[corpusThread('archived parent').id, null]]);
  });

  test('a turn that a revert dropped is found only in the fork that still has it', async () => {
    const found = await where(corpus(), 'undoneword');
    expect(found).toEqual([[corpusThread('fork taken before its parent was reverted').id, expect.any(String)]]);
  });

  test.each(['goneword', 'filler text', 'Open tabs', 'environment_context', 'turn_id', 'Wall time'])(
    '"%s" is in the files, but not in any transcript',
    async (text) => expect(await find(corpus(), text)).toEqual([]),
  );

  test('command output is found in every generation, newest thread first', async () => {
    const threads = [
      corpusThread('exec run'),
      corpusThread('code-mode'),
      corpusThread('chat'),
      corpusThread('chat', '0.149.0'),
      corpusThread('legacy file rewritten', '0.98.0'),
      corpusThread('chat', '0.98.0'),
      corpusThread('exec run', '0.42.0'),
    ].map((thread) => thread.id);
    const found = (await find(corpus(), '\nkeep changes small.\n')).map((hit) => hit.threadId);
    // A 0.20 file has no times, so its place depends on when it was checked out.
    const untimed = corpusThread('exec run', '0.20.0').id;
    expect(found).toContain(untimed);
    expect(found.filter((id) => id !== untimed)).toEqual(threads);
  });

  test.each([
    ['ΟΔΥΣΣΕΥΣ', 'οδυσσευς'],
    ['ПРИВЕТ', 'привет'],
    ['𐐀𐐁', '𐐨𐐩'],
    ['300 k', '300 K'],
    ['=>', 'a => b'],
    ['a.*(b|c)[', 'A.*(B|C)['],
    ['-e --files', '-E --FILES'],
    ['"\\', 'a "\\ b'],
  ])('"%s" finds "%s"', async (query, text) => {
    const { home, append, warnings } = empty();
    append(fileOf(ID), header(ID) + turn('a', text) + turn('b', 'abc'));
    expect([await where(home, query), warnings]).toEqual([[[ID, 'a']], []]);
  });

  test.each([
    'it is **applied** twice',
    'it is applied `twice`',
    'it is [applied](src/cart(1).ts:3 "the cart") twice',
    'it is [applied][1] twice\n\n[1]: src/cart.ts',
    'it is ap*pli*ed _twice_',
    'it is applied\ntwice',
    'it is applied\u202ftwice',
    'it is applied&nbsp;twice',
    'it is applied\n\n```shell-session\ntwice\n```',
    'it is applied\u001b(B\u001b[m \u001b[38:5:1mtwice',
    '> it is applied\r\n> twice',
    '1. it is applied\n2. twice',
    '| it is applied | twice |\n|--|--|',
    'it is \u001b[1;31mapp\u001b[mlied twice',
  ])('"applied twice" finds the answer %j', async (text) => {
    const { home, append, warnings } = empty();
    const others = turn('b', 'Go', answer('b', 'applied, twice')) + turn('c', '**applied** twice');
    append(fileOf(ID), header(ID) + turn('a', 'Go', answer('a', text)) + others);
    expect([await where(home, 'applied twice'), await where(home, text), warnings]).toEqual([
      [[ID, 'a']],
      [[ID, 'a']],
      [],
    ]);
  });

  test("a prompt's inline code and an output's colours are no obstacle", async () => {
    const { home, append } = empty();
    const output = '\u001b[32mapplied\u001b[0m\n\t twice';
    append(
      fileOf(ID),
      header(ID) + turn('a', '- [ ] `applied`\n- [x] twice') + turn('b', 'Go', command('b', 'c', output)),
    );
    expect((await find(home, 'applied twice')).map(({ snippet }) => snippet)).toEqual([
      'make applied twice',
      'applied twice',
    ]);
    expect(await where(home, 'applied twice', undefined, { promptsOnly: true })).toEqual([[ID, 'a']]);
  });

  test('a search can be narrowed to the threads that changed a file, or to chosen ones', async () => {
    const { home, append } = empty();
    const edit = (path: string, more = {}, status = 'completed') =>
      item('a', {
        type: 'FileChange',
        id: 'e',
        changes: { [path]: { type: 'update', unified_diff: '', ...more } },
        status,
      });
    const bodies = [
      edit('/shop/src/cart.ts'),
      edit('/worktree/src/basket.ts', { move_path: '/worktree/src/cart.ts' }),
      edit('/shop/src/cart.ts', {}, 'declined'),
      edit('/shop/test/src/shopping-cart.ts'),
      answer('a', 'I read /shop/src/cart.ts'),
    ];
    for (const [n, body] of bodies.entries())
      append(fileOf(uuid(n)), header(uuid(n)) + turn('a', 'Go', body) + turn('b', 'wombat'));
    const changed = (query: string, changedFile: string) => where(home, query, undefined, { changedFile });
    expect(await changed('wombat', './src/cart.ts')).toEqual([
      [uuid(1), 'b'],
      [uuid(0), 'b'],
    ]);
    expect(await changed('', '/shop/src/cart.ts')).toEqual([[uuid(0), 'a']]);
    const choose = async (all) => all.filter(({ id }) => id === uuid(3));
    expect(await where(home, 'wombat', undefined, { choose })).toEqual([[uuid(3), 'b']]);
  });

  test('a command is found as it is shown, though stored as a list or with \\u escapes', async () => {
    const { home, append } = empty();
    const escaped = line('response_item', {
      type: 'function_call',
      name: 'shell_command',
      arguments: '{"command":"cat gr\\u00F6\\u00dfe"}',
      call_id: 'c',
    });
    const listed = item('a', { type: 'CommandExecution', id: 'c', command: ['git', 'status'] });
    append(fileOf(ID), header(ID) + turn('a', 'Go', listed) + legacyTurn('b', 'Go', escaped));
    expect([await where(home, 'git status'), await where(home, 'GRÖßE')]).toEqual([[[ID, 'a']], [[ID, 'b']]]);
  });

  test('any piece of any output is found as typed, however often the file escaped it', async () => {
    const unit = fc.constantFrom(
      'a',
      'B',
      'n',
      ',',
      ' ',
      '"',
      "'",
      '\\',
      '\n',
      '\t',
      '\u001b',
      '/',
      'ö',
      '価',
      '🛒',
      '\u2028',
    );
    const piece = fc.string({ unit, minLength: 1 });
    const property = fc.asyncProperty(piece, piece, piece, async (before, query, after) => {
      const { home, append } = empty();
      const output = before + query + after;
      const twice = JSON.stringify({ output, metadata: { exit_code: 0, duration_seconds: 0 } });
      const old = call('c', 'shell', { command: ['ls'] }) + result('c', twice);
      append(fileOf(ID), header(ID) + turn('a', '-', command('a', 'c', output)) + legacyTurn('b', '-', old));
      expect(await where(home, query)).toEqual([
        [ID, 'b'],
        [ID, 'a'],
      ]);
    });
    await fc.assert(property, { seed: 4, numRuns: 40 });
  });

  test('a query of many like words does not hang on a long run of their letter', async () => {
    const { home, append } = empty();
    const [zeros, ens, marks] = ['0 ', 'n ', '_*'].map((word) => `${word.repeat(20)}1`);
    const runs = ['0', '\n', '_*', '\0', '[]() '].map((run) => command('a', run, `x${run.repeat(100_000)}`));
    append(fileOf(ID), header(ID) + turn('a', '-', ...runs) + turn('b', `${zeros} ${ens} ${marks}`));
    for (const query of [zeros, ens, marks]) expect(await where(home, query)).toEqual([[ID, 'b']]);
    for (const query of ['0 errors', '0.0.1', 'x here']) expect(await where(home, query)).toEqual([]);
  });

  test('lines of an added file are found together, though the patch starts each with a plus', async () => {
    const { home, append } = empty();
    const input = '*** Begin Patch\n*** Add File: a.txt\n+one\n+two\n*** End Patch';
    append(fileOf(ID), header(ID) + legacyTurn('a', 'Go', call('c', 'apply_patch', { input })));
    expect(await where(home, 'one\ntwo')).toEqual([[ID, 'a']]);
  });

  test('a word in the middle of a 12 MB output is found', async () => {
    const { home, append } = empty();
    const half = 'x'.repeat(6_000_000);
    append(fileOf(ID), header(ID) + turn('a', 'Go', command('a', 'c', `${half} wombat ${half}`)));
    expect(await find(home, 'wombat')).toMatchObject([{ snippet: expect.stringMatching(/^…x+ wombat x+…$/) }]);
  });

  test('hits in hundreds of threads come newest first, and stop when aborted', async () => {
    const { home, append } = empty();
    const ids = Array.from({ length: 400 }, (_, index) => uuid(index));
    for (const [index, id] of ids.entries()) {
      append(fileOf(id), header(id) + turn('a', 'wombat', answer('a', 'wombat')) + line('later', {}, START + index));
    }
    expect((await find(home, 'wombat')).map((hit) => hit.threadId)).toEqual(ids.toReversed());
    const typing = new AbortController();
    let hits = 0;
    for await (const _hit of home.search('wombat', { signal: typing.signal })) if (++hits === 3) typing.abort();
    expect(hits).toBe(3);
  });
});

test('a ripgrep that cannot run costs speed, not hits', async () => {
  const { home, warnings } = openHome(CORPUS, { ripgrep: '/no/such/rg' });
  expect(await find(home, 'Audit the checkout logs')).toHaveLength(1);
  expect(warnings).toEqual([expect.stringContaining('without ripgrep')]);
});
