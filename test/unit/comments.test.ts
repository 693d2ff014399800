// Review comments: following their lines, and their records, on real Git with no Codex.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { linesOf, printOf } from '../../src/model/forks/lineMap';
import { placeOf, seenOf } from '../../src/model/forks/reviewComment';
import { findingsIn } from '../../src/model/transcript/findings';
import { Outbox } from '../../src/threads/messages/outbox';
import { Comments } from '../../src/threads/tasks/review/comments';
import { keepBench } from '../support/keepBench';

test.for([
  ['lines come above it', 'a b c', 2, 2, 'x y a b c', '4-4 same'],
  ['its twin is nearer to where it was', 'a } b } c', 2, 2, 'x } y z a } b } c', '6-6 same'],
  ['it is edited while its twin stays', 'a r b r', 2, 2, 'a s b r', '2-2 changed'],
  ['it becomes three', 'a b c', 2, 2, 'a x y z c', '2-4 changed'],
  ['a line comes within it', 'a b c d', 2, 3, 'a b x c d', '2-4 changed'],
  ['it is indented', 'a b c', 2, 2, 'a if \tb end c', '3-3 changed'],
  ['it is moved past more lines than it has', 'a b c d e', 1, 1, 'b c d e a', '5-5 same'],
  ['it is deleted', 'a b c', 2, 2, 'x a c', '3-3 deleted'],
  ['the end of the file is deleted', 'a b c', 3, 3, 'a', '1-1 deleted'],
  ['the line ends change', 'a b c', 2, 2, 'a\r b\r c', '2-2 same'],
] as const)('a comment is placed when %s', ([, before, line, endLine, after, expected]) => {
  const lines = before.split(' ');
  const quote = lines.slice(line - 1, endLine).join('\n');
  const anchor = { print: printOf(lines), seen: seenOf(quote) };
  const place = placeOf({ line, endLine, quote, old: null, anchor }, { path: '', text: after.replaceAll(' ', '\n') });
  expect(`${place.line}-${place.endLine} ${place.code}`).toBe(expected);
});

test('a comment from the first format is found by its quote', () => {
  const comment = { line: 1, endLine: 1, quote: 'b', old: null, anchor: null };
  expect(placeOf(comment, { path: '', text: 'x\nb' })).toMatchObject({ line: 2, code: 'same' });
  expect(placeOf(comment, { path: '', text: 'x\ny' })).toMatchObject({ line: 1, code: 'changed' });
});

test("a review's findings are read with their explanations, in which a like line is only text", () => {
  const answer = [
    '- Not this — /a.js:1-1\n\nFull review comments:\n',
    '- [P1] One — two — /a b.js:3-4\n  First.\n  - Nor this — /c.js:1-1\n',
    '- Three — C:\\d.js:5-5\n  <b>Second</b>',
  ].join('\n');
  expect(findingsIn(answer)).toEqual([
    { file: '/a b.js', line: 3, endLine: 4, text: '[P1] One — two\nFirst.\n- Nor this — /c.js:1-1' },
    { file: 'C:\\d.js', line: 5, endLine: 5, text: 'Three\n<b>Second</b>' },
  ]);
  expect(findingsIn('- No heading — /a.js:1-1')).toEqual([]);
});

const CODE = 'one\ntwo\nthree\nfour\nfive\n';

/** A task whose messages stop in the real outbox, where the test decides what becomes of them. */
async function commented() {
  const bench = await keepBench({ 'a.js': CODE, 'b.js': 'uno\ndos\ntres\n' });
  const work = await bench.task('t');
  const outbox = new Outbox(bench.storage, expect.unreachable);
  const submit = async (_intent, { threadId, text, messageId: id, onSaved }) => {
    const stage = { state: 'queued', entryId: null };
    const fields = { id, threadId, text, images: [], otherInput: [], as: 'queue', rank: 1, fromTurnId: null, stage };
    await outbox.addOnce(fields);
    onSaved();
    return fields;
  };
  const catalog = { ...bench.catalog, settings: async () => ({ cwd: work.root }) };
  const options = { storage: bench.storage, warn: expect.unreachable };
  const windows = [0, 1].map(() => new Comments({ ...bench, catalog, outbox, sender: { submit } }, options));
  onTestFinished(async () => {
    await Promise.all([...windows, outbox].map((part) => part.dispose()));
    await bench.close();
  });
  const [comments, other] = windows;
  const places = async () => (await other.list('t')).map((each) => `${each.path}:${each.line} ${each.code}`);
  const states = async () => (await other.list('t')).flatMap(({ remarks }) => remarks.map(({ state }) => state));
  return { bench, work, outbox, comments, other, places, states };
}

test("comments follow a rename and an update, outlast their file, and go with the task's record", async () => {
  const { bench, work, comments, places } = await commented();
  work.write({ 'twin.js': 'uno\ndos\ntres\n' });
  await comments.add('t', { path: 'a.js', line: 2, text: 'Why?' });
  await comments.add('t', { path: 'b.js', line: 1, text: 'And this?' });
  bench.source.git('mv', 'a.js', 'c.js');
  bench.source.commit({ 'c.js': `zero\n${CODE}` });
  work.git('merge', '--quiet', '--ff-only', bench.source.git('rev-parse', 'HEAD'));
  fs.rmSync(path.join(work.root, 'b.js'));
  expect(await places()).toEqual(['b.js:1 fileGone', 'c.js:3 same']);
  work.write({ 'c.js': 'all\nis\nnew\ntwo\n' });
  expect(await places()).toEqual(['b.js:1 fileGone', 'c.js:4 same']);
  expect(linesOf((await comments.send('t')).text)).toEqual(
    expect.arrayContaining(['b.js:1 (this file is gone)', 'uno', 'c.js:4']),
  );

  await bench.records.tasks.update('t', (task) => ({ ...task, last: { ...task.base, unlisted: [] } }));
  expect(await places()).toEqual([]);
  await bench.records.tasks.update('t', () => null);
  await expect.poll(() => fs.readdirSync(path.join(bench.storage, 'reviews'))).toEqual([]);
});

test('a comment on a deleted line stands where that was, and has changed once the line is back', async () => {
  const { work, comments, places } = await commented();
  work.write({ 'a.js': 'new\none\ntwo\nfour\nfive\n' });
  await comments.add('t', { path: 'a.js', line: 3, text: 'Keep it', old: true });
  expect(await places()).toEqual(['a.js:4 same']);
  expect((await comments.send('t')).text).toBe(
    'Address this review comment.\n\na.js:3 (before your changes)\n```\nthree\n```\nKeep it',
  );
  work.write({ 'a.js': CODE });
  expect(await places()).toEqual(['a.js:3 changed']);
});

test('a comment is sent only once its message is delivered, and is never in two messages', async () => {
  const { outbox, comments, other, states } = await commented();
  const only = () => outbox.all()[0];
  const fail = (changes = {}) => outbox.replace(only(), { stage: { state: 'notSent', reason: 'No' }, ...changes });
  await comments.add('t', { path: 'a.js', line: 1, text: 'First' });
  await comments.send('t');
  const [{ id }] = await comments.list('t');
  expect(await states()).toEqual(['queued']);
  await expect(comments.send('t')).rejects.toThrow('no comments to send');
  await expect(comments.edit('t', id, 'Late')).rejects.toThrow('has gone into a message');

  await fail();
  expect(await states()).toEqual(['notSent']);
  await comments.add('t', { path: 'a.js', line: 2, text: 'Second' });
  await Promise.all([comments.send('t'), other.send('t')]);
  expect(outbox.all().map(({ text }) => text.match(/First|Second/g))).toEqual([['First', 'Second']]);

  await fail({ text: 'My own words', edited: true });
  await expect(comments.send('t')).rejects.toThrow('no comments to send');
  await outbox.discard(only());
  expect(await states()).toEqual(['waiting', 'waiting']);
  await comments.send('t');
  // A second sender, which began before the delivery, reaches the outbox just after it.
  const message = only();
  await outbox.retire(message, { as: 'turn', edited: false });
  expect([await outbox.addOnce(message), await states()]).toEqual([null, ['sent', 'sent']]);
});
