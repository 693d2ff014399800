import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { activationEvents, contributes } from '../../package.json';

const ROOT = path.join(import.meta.dirname, '../..');
const pages = [
  'README.md',
  'CHANGELOG.md',
  ...fs
    .readdirSync(path.join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const read = (page: string) => fs.readFileSync(path.join(ROOT, page), 'utf8');
const short = (id: string) => id.replace(/^(onCommand:)?codexThreads\./, '');

const commands = [
  ...contributes.commands.map(({ command }) => command),
  ...activationEvents.filter((event) => event.startsWith('onCommand:')),
].map(short);
const settings = Object.entries(contributes.configuration.properties);

/** The rows of the reference's tables with this first heading. */
function rows(heading: string) {
  return read('docs/commands.md')
    .split('\n\n')
    .filter((table) => table.startsWith(`| ${heading} |`))
    .flatMap((table) =>
      table
        .trim()
        .split('\n')
        .slice(2)
        .map((row) => row.split(' | ')),
    );
}
const namesIn = ([cell]: string[]) => [...cell.matchAll(/`(\w+)`/g)].map(([, name]) => name);

test('the manual lists exactly the commands and settings of package.json', () => {
  expect(rows('Command').flatMap(namesIn).sort()).toEqual(commands.toSorted());
  expect(rows('`codexThreads.`').flatMap(namesIn).sort()).toEqual(settings.map(([id]) => short(id)).sort());
  for (const [id, { default: value }] of settings.filter(([, setting]) => setting.default !== '')) {
    expect(rows('`codexThreads.`').find((row) => namesIn(row)[0] === short(id))?.[1]).toBe(
      `\`${JSON.stringify(value)}\``,
    );
  }
});

test('each menu, key and link of the manifest names a command', () => {
  const named = [
    ...JSON.stringify(contributes).matchAll(/(?:"command":"|[(:]command:|onCommand:)(codexThreads\.\w+)/g),
  ];
  expect(commands).toEqual(expect.arrayContaining(named.map(([, id]) => short(id))));
});

test('no two commands share a title', () => {
  const titles = contributes.commands.map(({ title }) => title.replace('…', '').toLowerCase());
  expect(titles.filter((title, at) => titles.indexOf(title) !== at)).toEqual([]);
});

test('the example keybinding and task are valid, and name real commands', () => {
  const [keybinding, tasks] = [...read('docs/commands.md').matchAll(/```json\n(.*?)```/gs)].map(([, json]) =>
    JSON.parse(json),
  );
  expect(commands).toEqual(expect.arrayContaining([short(keybinding.command), short(tasks.inputs[0].command)]));
  expect(contributes.keybindings.map(({ key }) => key)).not.toContain(keybinding.key);
});

test("the README has each of the extension's keys", () => {
  const listed = [...read('README.md').matchAll(/^\| ([A-Z]|Backspace) \|/gm)].map(
    ([, letter]) => `ctrl+k ${letter.toLowerCase()}`,
  );
  expect(listed.sort()).toEqual([...new Set(contributes.keybindings.map(({ key }) => key))].sort());
});

function anchorsOf(page: string) {
  const headings = [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, '').replaceAll(' ', '-'));
}

test.for(pages)('every link in %s leads somewhere', (page) => {
  const broken = [...read(page).matchAll(/\]\(([^)#:]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
    const target = file ? path.join(path.dirname(page), file) : page;
    return !fs.existsSync(path.join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.for(pages)('every file of the code that %s names exists', (page) => {
  const named = [...read(page).matchAll(/`((?:src|test)\/[\w/.-]*)`/g)].map(([, file]) => file);
  expect(named.filter((file) => !fs.existsSync(path.join(ROOT, file)))).toEqual([]);
});
