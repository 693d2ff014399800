import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { terminalEnvironment } from '../../src/base/process/terminalEnvironment';
import { execParams } from '../../src/codex/appServer/sandboxedCommand';
import { shellFor } from '../../src/threads/tasks/scripts/shell';
import { scratchFolder } from '../support/scratchCodex';

function run(script: string, platform: NodeJS.Platform) {
  const cwd = scratchFolder('shell');
  onTestFinished(() => fs.rmSync(cwd, { recursive: true }));
  fs.writeFileSync(path.join(cwd, 'npm.ps1'), 'exit 4');
  const [file, ...args] = shellFor(script, platform, () => true);
  const env = { PATH: process.env.PATH, HOME: cwd, POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
  const { status, stdout } = spawnSync(file, args, { cwd, env, encoding: 'utf8' });
  return [status, stdout.trim()];
}

test.for([
  ['false | tail\necho after', 1, ''],
  ['(exit 3)\necho after', 3, ''],
  ['false || echo handled\n[ -e missing ] && echo no\necho after', 0, 'handled\nafter'],
] as const)('bash ends a script at its first failure: %j', ([script, ...result]) => {
  for (const platform of [process.platform, 'darwin'] as const) expect(run(script, platform)).toEqual(result);
});

test.runIf(process.platform === 'linux')('a failure inside a substitution fails the script', () => {
  expect(run('made=$(false; echo value)\necho after', 'linux')).toEqual([1, '']);
});

test.runIf(which.sync('pwsh', { nothrow: true })).for([
  ["sh -c 'exit 3'\nsh -c 'echo after'", 3, ''],
  ["sh -c 'exit 3' | Out-Null\necho after", 3, ''],
  ['./npm.ps1\necho after', 4, ''],
  ['Get-Item missing\necho after', 1, ''],
  ['exit 5', 5, ''],
  ["sh -c 'echo warning >&2'\ntry { sh -c 'exit 3' } catch {}\necho \"a 'b'\" # end", 0, "a 'b'"],
] as const)('PowerShell ends a script at its first failure: %j', ([script, ...result]) => {
  expect(run(script, 'win32')).toEqual(result);
});

test('Windows prefers pwsh, and bypasses the policy that refuses npm.ps1', () => {
  for (const [hasPwsh, program] of [
    [true, 'pwsh'],
    [false, 'powershell.exe'],
  ] as const)
    expect(shellFor('npm ci', 'win32', () => hasPwsh).join(' ')).toMatch(
      new RegExp(`^${program} .*-ExecutionPolicy Bypass -Command `),
    );
});

test('the Windows sandbox is asked neither to stream nor to lift its cap', () => {
  const keys = (onWindows: boolean) => Object.keys(execParams({ argv: [], cwd: '', env: {}, access: {} }, onWindows));
  const refused = ['streamStdoutStderr', 'disableOutputCap'];
  expect([true, false].map((onWindows) => refused.filter((key) => keys(onWindows).includes(key)))).toEqual([
    [],
    refused,
  ]);
});

test("a script's environment has none of the editor's variables, and its Snap's changes are undone", () => {
  const kept = { PATH: '/bin', VSCODE_PORTABLE: '/data', SNAPSHOT: 'yes' };
  const editors = {
    VSCODE_PID: '1',
    ELECTRON_RUN_AS_NODE: '1',
    SNAP: '/snap',
    SNAP_NAME: 'code',
    GDK_PIXBUF_MODULEDIR: '/snap',
  };
  const snap = {
    GTK_PATH: '/snap',
    GTK_PATH_VSCODE_SNAP_ORIG: '',
    XDG_DATA_DIRS_VSCODE_SNAP_ORIG: '/usr',
    XDG_DATA_DIRS: '/snap',
  };
  expect(terminalEnvironment({ ...kept, ...editors, ...snap })).toEqual({ ...kept, XDG_DATA_DIRS: '/usr' });
});
