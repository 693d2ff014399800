import { describe, expect, test } from 'vitest';
import { isInventedTurnId } from '../../../src/model/transcript/transcript';
import { CORPUS, corpusThread, type ExpectedThread, expectedThreads } from './corpus';
import { openHome } from './scratchHome';

/** A file cannot tell a killed writer from a live one, and old writers did not record a failure. */
const recordedStatus = (turn: ExpectedThread['turns'][number]) =>
  turn.failureNotRecorded ? 'completed' : turn.status === 'unfinished' ? 'running' : turn.status;

test('the corpus lists one row for each thread, and nothing is unreadable', async () => {
  const { home, warnings } = openHome(CORPUS);
  await home.refresh();
  expect([...home.threads.keys()].sort()).toEqual(expectedThreads.map((thread) => thread.id).sort());
  expect([home.unreadable, warnings]).toEqual([0, []]);
});

describe.each(expectedThreads)('$writerVersion $scenario', (thread) => {
  test('is summarised', async () => {
    const { name, kind, forkedFromId, parentThreadId, archived, lastCwd, turns } = thread;
    const last = turns.findLast((turn) => !turn.inherited);
    const ownName = forkedFromId && !thread.scenario.startsWith('checkpoint') ? null : name;
    const untitled = kind === 'subagent' ? 'Aristotle' : 'New fork';
    expect(await openHome(CORPUS).home.lookup(thread.id)).toMatchObject({
      name,
      title: ownName ?? thread.firstOwnPrompt?.replaceAll('\n', ' ') ?? untitled,
      cwd: lastCwd,
      kind,
      forkedFromId,
      parentThreadId,
      archived,
      lastTurnStatus: last ? recordedStatus(last) : null,
    });
  });

  test('has its turns and messages', async () => {
    const turns = await openHome(CORPUS).home.readTurns(thread.id);
    expect(turns.map(({ id, status, inherited }) => [isInventedTurnId(id) ? null : id, status, inherited])).toEqual(
      thread.turns.map((turn) => [turn.id, recordedStatus(turn), turn.inherited ?? false]),
    );
    const messages = turns.flatMap(({ items }, turn) =>
      items.flatMap((item) =>
        item.type === 'user' || item.type === 'agent' ? { role: item.type, text: item.text, turn } : [],
      ),
    );
    expect(messages).toEqual(thread.messages.map(({ role, text, turn }) => ({ role, text, turn })));
  });

  test('pages back one turn at a time to the same transcript, settings and last turn', async () => {
    const { home } = openHome(CORPUS);
    const history = await home.openHistory(thread.id, 1);
    expect(history.turns).toHaveLength(1);
    while (history.hasEarlier) await history.loadEarlier();
    expect(history.turns).toEqual(await home.readTurns(thread.id));
    const { settings, usage, lastTurn } = await home.state(thread.id);
    expect(history).toMatchObject({ settings, usage, notices: [] });
    expect(settings.cwd).toBe(thread.lastCwd);
    expect(history.turns.at(-1)).toEqual({ ...lastTurn, items: expect.any(Array) });
  });

  test('has spent tokens only in turns of its own, and one count for each answer', async () => {
    const { home } = openHome(CORPUS);
    const turns = await home.readTurns(thread.id);
    const spent = await home.spending.of(thread.id);
    const answered = turns.filter(({ inherited, items }) => !inherited && items.some(({ type }) => type === 'agent'));
    const counted = turns.filter(({ id }) => spent.some(({ turnId }) => turnId === id));
    expect(counted.filter(({ inherited }) => inherited)).toEqual([]);
    if (thread.writerVersion !== '0.20.0') expect(counted).toEqual(expect.arrayContaining(answered));
    expect(spent.filter((each) => each.inputTokens + each.outputTokens !== 1250 || !each.model)).toEqual([]);
    // Codex's own total has what a thread inherited, and lacks what was reverted or came before a resume in 0.42.
    if (!thread.forkedFromId && !/reverted|rewritten/.test(thread.scenario) && thread.writerVersion !== '0.42.0')
      expect(1250 * spent.length).toBe((await home.state(thread.id)).usage?.total ?? 0);
  });

  test('knows where it left its source, if it has one', async () => {
    const point = thread.forkPoint;
    expect(await openHome(CORPUS).home.forkPoint(thread.id)).toEqual(
      point && { inheritedTurns: point.inheritedTurns, lastInheritedTurnId: point.lastTurnId },
    );
  });
});

test.each([
  ['exec run', '0.20.0', 0],
  ['exec run', '0.42.0', 0],
  ['chat', '0.98.0', 1],
  ['legacy file rewritten', '0.98.0', 0],
  ['chat', '0.149.0', 1],
  ['chat', '0.177.3', 1],
  ['code-mode', '0.177.3', 0],
])('%s from %s shows its reasoning, command and edit once each', async (scenario, version, turn) => {
  const turns = await openHome(CORPUS).home.readTurns(corpusThread(scenario, version).id);
  expect(turns[turn]?.items.filter((item) => item.type !== 'user' && item.type !== 'agent')).toMatchObject([
    { type: 'reasoning', text: expect.stringContaining('I should list files first.') },
    {
      type: 'command',
      status: 'completed',
      command: expect.stringMatching(/^echo toolonly\w+; cat AGENTS.md$/),
      output: expect.stringMatching(/^toolonly\w+\nKeep changes small.\n$/),
      exitCode: 0,
    },
    {
      type: 'edit',
      status: 'completed',
      changes: [{ kind: 'add', diff: expect.stringMatching(/^export const \w+ = "€9";\n$/) }],
    },
  ]);
});

test.each(['0.149.0', '0.177.3'])(
  'a %s chat keeps its image, failure, compaction and queued message',
  async (version) => {
    const { home } = openHome(CORPUS);
    const { id } = corpusThread('chat', version);
    const turns = await home.readTurns(id);
    expect(turns[2]?.items[0]).toMatchObject({ images: ['/home/dev/shop/screen.png'] });
    expect(turns[6]?.failure).toEqual({ cause: 'other', message: 'The model refused the request.', resetsAt: null });
    expect(turns[7]?.items).toMatchObject([{ type: 'compaction' }]);
    expect(Object.fromEntries(await home.deliveries(id, [null]))).toEqual({
      'queued-1': { turnId: turns[4]?.id, text: 'Afterwards summarise the change', opensTurn: true },
    });
  },
);
