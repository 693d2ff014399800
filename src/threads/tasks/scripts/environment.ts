// How a repository describes the set-up of its worktrees. The Codex app writes the same file.
import fs from 'node:fs';
import path from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod/mini';
import { parseJson } from '../../../base/json';
import { messageOf } from '../../../base/log';

const FOLDER = '.codex/environments';
const USUAL = 'environment.toml';

/** The first that is there decides. Each command leaves its lockfile as it is. */
const INSTALLS = {
  'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
  'yarn.lock': 'yarn install --frozen-lockfile',
  'bun.lock': 'bun install --frozen-lockfile',
  'bun.lockb': 'bun install --frozen-lockfile',
  'package-lock.json': 'npm ci',
  'uv.lock': 'uv sync --frozen',
  'poetry.lock': 'poetry install',
  'Pipfile.lock': 'pipenv sync --dev',
  'Gemfile.lock': 'bundle install',
  'composer.lock': 'composer install',
  'Cargo.lock': 'cargo fetch --locked',
  'go.sum': 'go mod download',
};

const Text = z.pipe(
  z.string(),
  z.transform((text) => text.replaceAll('\r\n', '\n').trim()),
);
const Script = z.optional(z.object({ script: z.optional(Text) }));
const Step = z.optional(z.object({ script: z.optional(Text), darwin: Script, linux: Script, win32: Script }));
const Action = z.object({ name: Text, command: Text, icon: z.optional(z.string()), platform: z.optional(z.string()) });
const File = z.object({ setup: Step, cleanup: Step, actions: z._default(z.array(Action), []) });

/** A script is empty where there is none. */
export interface Environment {
  setup: string;
  cleanup: string;
  actions: { name: string; command: string }[];
  /** The command of its test action. */
  test: string;
  /** The command of the action that runs its app. */
  run: string;
}

/** Null if the checkout has no such file. It throws, with the file and the cause, for one that is malformed. */
export function readEnvironment(root: string, platform: string = process.platform): Environment | null {
  const folder = path.join(root, FOLDER);
  const name = fileIn(folder);
  if (!name) return null;
  const { setup, cleanup, actions: all } = parseFile(folder, name);
  const system = platform === 'darwin' || platform === 'win32' ? platform : 'linux';
  const scriptOf = (step: z.infer<typeof Step>): string => step?.[system]?.script || step?.script || '';
  const actions = all.filter((action) => action.command && (action.platform ?? system) === system);
  const test = actions.find(({ icon }) => icon === 'test') ?? actions.find((action) => /^tests?$/i.test(action.name));
  const runs = actions.filter(({ icon }) => icon === 'run');
  const isNamedSo = ({ name }: { name: string }): boolean =>
    /^(run|start|dev|serve)( (the )?(app|server))?$/i.test(name);
  return {
    setup: scriptOf(setup),
    cleanup: scriptOf(cleanup),
    actions: actions.map((action) => ({ name: action.name, command: action.command })),
    test: test?.command ?? '',
    run: (runs.find(isNamedSo) ?? runs[0] ?? actions.find(isNamedSo))?.command ?? '',
  };
}

/** The nearest folder that has the file, from `subfolder` up. The Codex app writes it in the folder that was opened. */
export function environmentFolder(root: string, subfolder: string): string {
  for (let folder = subfolder; folder !== '' && folder !== '.'; folder = path.dirname(folder))
    if (fileIn(path.join(root, folder, FOLDER))) return folder;
  return '';
}

function fileIn(folder: string): string | undefined {
  const names = fs.existsSync(folder) && fs.statSync(folder).isDirectory() ? fs.readdirSync(folder) : [];
  return names.includes(USUAL) ? USUAL : names.filter((each) => each.endsWith('.toml')).sort()[0];
}

/** For what can do without it. The set-up is where a malformed file is reported. */
export function environmentIfSound(root: string): Environment | null {
  try {
    return readEnvironment(root);
  } catch {
    return null;
  }
}

function parseFile(folder: string, name: string): z.infer<typeof File> {
  const fault = (cause: string): Error => new Error(`${FOLDER}/${name} cannot be used: ${cause}`);
  let table: unknown;
  try {
    table = parse(new TextDecoder().decode(fs.readFileSync(path.join(folder, name))));
  } catch (error) {
    const [words] = messageOf(error).replace('Invalid TOML document: ', '').split('\n');
    throw fault(error instanceof TomlError ? `${words}, in line ${error.line}.` : messageOf(error));
  }
  const { data, error } = File.safeParse(table);
  if (data) return data;
  throw fault(`“${error.issues[0]?.path.join('.')}” is missing or of the wrong type.`);
}

/** The usual command that installs a folder's dependencies. */
export function installFor(folder: string): { lockfile: string; script: string } | null {
  const found = Object.entries(INSTALLS).find(([name]) => fs.existsSync(path.join(folder, name)));
  return found ? { lockfile: found[0], script: found[1] } : null;
}

const Package = z.object({ scripts: z.record(z.string(), z.unknown()) });

/** Such as `npm run dev`, for a folder whose package.json has an evident script for its app. A lockfile names the tool. */
export function packageScriptFor(folder: string, root: string): string | null {
  const file = path.join(folder, 'package.json');
  const isFile = fs.statSync(file, { throwIfNoEntry: false })?.isFile();
  const scripts = isFile ? Package.safeParse(parseJson(fs.readFileSync(file, 'utf8'))).data?.scripts : undefined;
  const name = ['dev', 'start'].find((each) => scripts?.[each]);
  const tool = /^(pnpm|yarn|bun)\b/.exec((installFor(folder) ?? installFor(root))?.script ?? '')?.[0] ?? 'npm';
  return name ? `${tool} run ${name}` : null;
}

const MANIFEST =
  /^(package\.json|pnpm-workspace\.yaml|\.(npmrc|nvmrc|yarnrc.*|tool-versions|python-version|gitmodules)|pyproject\.toml|requirements.*\.txt|Pipfile|Gemfile|composer\.json|Cargo\.toml|go\.mod|pom\.xml|.*\.(gradle(\.kts)?|csproj|lock|patch))$/;

/** Whether a file of this name says what a project depends on. */
function isDependencyFile(name: string): boolean {
  const base = path.posix.basename(name);
  return Object.hasOwn(INSTALLS, base) || MANIFEST.test(base);
}

/** A set-up is out of date once a list of dependencies, or a file that its script names, has changed. */
export function bearsOnSetUp(name: string, script: string): boolean {
  return isDependencyFile(name) || script.includes(path.posix.basename(name));
}
