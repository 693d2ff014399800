import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { threadMarkdown } from '../../src/model/transcript/markdownExport';

const viewer = new MarkdownIt({ html: true });
const user = (text: string) => ({ type: 'user', text, images: [] });
const agent = (text: string, status = 'completed') => ({ type: 'agent', text, status });
const command = (status: string) => ({ type: 'command', command: 'make', output: '', exitCode: null, status });
const edit = (status: string) => ({ type: 'edit', changes: [{ path: 'a', kind: 'add', diff: 'a\n' }], status });

/** The export of a turn with these items, and of one more turn. */
function exported(items: object[], status = 'completed') {
  const first = { id: 'a', status, items: items.map((item) => ({ status: 'completed', ...item })) };
  return threadMarkdown({ id: 'id', title: 'Title', cwd: null }, [first, { id: 'b', status: 'completed', items: [] }]);
}
const rendered = (...items: object[]) => viewer.render(exported(items));
const tokensOf = (markdown: string) => viewer.parse(markdown, {}).flatMap((token) => token.children ?? token);

const PIECES = ['<b>', '<!--', '<pre>', '`', '```', '~~~', '\n', '\n\n', '\r', '    ', '\t', '> ', '- ', '1. ', '# '];
const MORE = ['|', '|-|-|', '\\', '*', '_', '&lt;', '[', '](', '![a](b)', '[a]: b', ')', '===', ' ', 'word', '<a:b>'];
const awkward = fc.string({ unit: fc.constantFrom(...PIECES, ...MORE), size: 'medium', maxLength: 25 });

test('a prompt with tags, generics or Markdown’s own marks is shown as it was typed', () => {
  expect(rendered(user('Make <Button> take Array<string>'))).toContain('Make &lt;Button&gt; take Array&lt;string&gt;');
  const squeezed = (text: string) => text.replace(/\s/g, '');
  const property = fc.property(awkward, (text) => {
    const shown = tokensOf(exported([user(text)])).filter(({ type }) => type === 'text' || type === 'fence');
    expect(squeezed(shown.map(({ content }) => content).join(''))).toBe(`TitleSessionidTurn1You${squeezed(text)}Turn2`);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a prompt’s images are named', () => {
  expect(rendered({ ...user('Like this'), images: ['/shots/<b>_1.png', null] })).toContain(
    '<em>Attached, and not exported:</em> &lt;b&gt;_1.png, Image 2',
  );
});

test('an answer keeps its Markdown and its code, while its tags stay text', () => {
  const html = rendered(agent('Use **<Button>** or `Array<string>`, in [a](<my a.ts>).\n\n```\n<p>\n```\n<!-- note'));
  expect(html).toContain(
    '<strong>&lt;Button&gt;</strong> or <code>Array&lt;string&gt;</code>, in <a href="my%20a.ts">',
  );
  expect(html).toContain('<pre><code>&lt;p&gt;\n</code></pre>\n<p>&lt;!-- note</p>');
});

test('an answer that was cut short inside a fence says so, and does not swallow the next turn', () => {
  expect(rendered(agent('So:\n\n````js\nlet a', 'cutShort'))).toContain(
    '<code class="language-js">let a\n</code></pre>\n<p><em>This reply was cut short.</em></p>\n<h2>Turn 2</h2>',
  );
});

test('nothing that a model writes becomes HTML or an image, or reaches into the next turn', () => {
  const property = fc.property(awkward, (text) => {
    const steps = [{ text, status: 'pending' }];
    for (const item of [agent(text), { type: 'reasoning', text }, { type: 'plan', text, steps }]) {
      expect(tokensOf(exported([item])).filter(({ type }) => /^html|^image/.test(type))).toEqual([]);
      expect(rendered(item)).toMatch(/<h2>Turn 2<\/h2>\n$/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ['Command declined.', command('declined')],
  ['Command not answered.', command('unanswered')],
  ['Command stopped.', command('stopped')],
  ['Edit failed.', edit('failed')],
  ['Edit declined.', edit('declined')],
  ['Not applied yet.', edit('running')],
  ['Tool: docs.find (failed)', { type: 'tool', name: 'docs.find', input: '', output: '', status: 'failed' }],
])('the export says %j', (words, item) => expect(exported([item])).toContain(words));

test('a steer is told apart from the prompt that opened its turn', () => {
  expect(exported([user('Go'), user('Left')])).toContain('**You**\n\n> Go\n\n**You** (steered)\n\n> Left');
});

test('a turn that ended while Codex waited for the model says that the reply was cut short, once', () => {
  const notes = (items: object[], status: string) => exported(items, status).match(/reply was cut short/g)?.length ?? 0;
  expect(notes([user('Go')], 'interrupted')).toBe(1);
  expect(notes([user('Go'), command('completed')], 'unfinished')).toBe(1);
  expect(notes([user('Go'), agent('So', 'cutShort')], 'interrupted')).toBe(1);
  expect(notes([user('Go'), command('stopped')], 'interrupted')).toBe(0);
  expect(notes([user('Go')], 'completed')).toBe(0);
});
