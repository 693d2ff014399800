import { expect, test } from 'vitest';
import { oneLine, ownWords, titleOf } from '../../../src/model/thread/prompt';

test.each([
  ['# Context from my IDE setup:\n\n## Open tabs:\n- a.ts\n\n## My request for Codex:\nFix it\n', 'Fix it'],
  ['\n# Files mentioned by the user:\n\n## a.ts: /a.ts\n\n## My request:\r\nFix\nit', 'Fix\nit'],
  ['# Files pasted by the user:\n\n## a.txt\n\n## My request:\nRead it', 'Read it'],
  ['# Some new preamble:\nx\n## My request for Codex:\nFix it', 'Fix it'],
  ['<codex_delegation><input>a &lt;b&gt; &amp;lt;</input></codex_delegation>', 'a <b> &lt;'],
  ['# My notes:\nx\n## My request:\ny', '# My notes:\nx\n## My request:\ny'],
  ['What does this mean?\n## My request for Codex:\nx', 'What does this mean?\n## My request for Codex:\nx'],
])('the typed part of %j is %j', (text, typed) => expect(ownWords(text)).toBe(typed));

test.each([
  ['src/my cart.js:1-2\n```js\na\nb\n```\nWhy?', 'Why?'],
  ['```\r\na\r\n```\r\n\r\nb.js:3\n````\n```\n````\nCompare them', 'Compare them'],
  ['a.js:1\n```\na\n```\n', 'a.js:1 ``` a ```'],
  ['Why?\n```\na\n```\nTell me', 'Why? ``` a ``` Tell me'],
])('the title of %j is %j', (prompt, title) => expect(titleOf(prompt)).toBe(title));

test('a title is one line, and is never cut inside a character', () => {
  expect(oneLine('  a\n\tb\u2028c\u001b ')).toBe('a b c');
  expect(oneLine('🛒'.repeat(500))).toBe(`${'🛒'.repeat(119)}…`);
});
