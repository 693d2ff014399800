import path from 'node:path';
import { expect } from 'vitest';
import { gate } from '../support/scriptedModel';
import { callerOf } from '../support/table';
import { taskProject } from '../support/tasks';
import { test } from '../support/world';

test('a finding made with no window open arrives once, is sent on, follows the code and is resolved', async ({
  world,
  model,
}) => {
  const source = taskProject(world, { 'cart.js': 'one\ntwo\nthree\nfour\n' });
  const first = world.open();
  const threadId = await first.converse(['hello'], { access: 'workspace-write', cwd: source.root });
  const { open, opened } = gate();
  model.on(/^Review/, (_request, reply) =>
    opened.then(() => reply.finding('Off by one', 'It ends\n**early**.', path.join(source.root, 'cart.js'), 2)),
  );
  await callerOf(first).call('review', { threadId });
  await expect.poll(() => model.requests.at(-1)?.prompt).toMatch(/^Review/);
  const [, review] = await first.turns(threadId);
  await expect.poll(() => first.files.hasStartSnapshot(threadId, review.id)).toBe(true);
  await first.dispose();
  open();
  await world.released(threadId);
  source.write({ 'cart.js': 'zero\none\ntwo\nthree\nfour\n' });

  const win = world.open();
  const call = (name, args = {}) => callerOf(win).call(name, { threadId, ...args });
  const [[finding, ...rest], again] = await Promise.all([
    call('listComments'),
    callerOf(world.open()).call('listComments', { threadId }),
  ]);
  const remark = { author: 'codex', text: 'Off by one\nIt ends\n**early**.', state: 'finding' };
  expect(finding).toMatchObject({ path: 'cart.js', line: 3, endLine: 4, quote: 'two\nthree', remarks: [remark] });
  expect([rest, again]).toEqual([[], [finding]]);
  await expect(call('sendComments')).rejects.toThrow('no comments to send');

  const { open: finish, opened: finished } = gate();
  model.on('busy', (_request, reply) => finished.then(() => reply.say('Done')));
  await win.send(threadId, 'busy');
  await call('followUpComment', { commentId: finding.id });
  await call('cancelMessage', { messageId: (await call('sendComments')).id });
  expect(await call('listComments')).toMatchObject([{ remarks: [{ state: 'notSent' }] }]);
  finish();
  await call('sendComments');
  await win.settled(threadId);
  source.write({ 'cart.js': 'one\n2\nthree\nfour\n' });
  await expect
    .poll(() => call('listComments'))
    .toMatchObject([{ line: 2, code: 'changed', remarks: [{ state: 'sent' }] }]);

  await call('followUpComment', { commentId: finding.id, text: 'Still wrong' });
  await call('sendComments');
  await win.settled(threadId);
  expect(model.seen(threadId).filter((text) => text.startsWith('Address'))).toEqual([
    `Address this review comment.\n\ncart.js:3-4\n\`\`\`\ntwo\nthree\n\`\`\`\nYour review found: ${remark.text}`,
    `Address this review comment.\n\ncart.js:2-3\n\`\`\`\n2\nthree\n\`\`\`\nStill wrong\nThis follows up on: ${remark.text}`,
  ]);
  await call('resolveComments', { commentIds: [finding.id] });
  expect(await call('listComments')).toEqual([]);
});
