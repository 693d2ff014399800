import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { canRunKeeper } from '../../src/threads/live/keepers/keeperRuntime';
import { type KeeperOrders, Keepers } from '../../src/threads/live/keepers/keepers';
import { scratchFolder } from '../support/scratchCodex';

test.for([
  ['win32', 'C:\\Program Files\\nodejs\\node.exe', '22.1.0', true],
  ['win32', 'C:\\Program Files\\nodejs\\node.exe', '18.20.4', false],
  ['win32', 'C:\\shims\\node.cmd', '22.1.0', false],
  ['darwin', '/opt/homebrew/bin/node', '20.0.0', true],
  ['linux', '/usr/bin/node', '100.0.0', true],
  ['linux', '/usr/bin/node', '', false],
  ['linux', 'node', '22.1.0', false],
  ['linux', '/tmp/.mount_Code/usr/bin/node', '22.1.0', false],
] as const)('on %s, %s at version "%s" can run the keeper: %s', ([platform, file, version, can]) => {
  expect(canRunKeeper({ file, version }, { platform, env: { APPDIR: '/tmp/.mount_Code' } })).toBe(can);
});

test('the keeper runs on the Node behind a shim, and not on an older one that comes first or on the editor', async () => {
  const root = scratchFolder('node');
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const at = (name: string) => path.join(root, name);
  const scripts = {
    old: `printf '18.0.0\\n%s\\n' "$0"`,
    shim: `"${process.execPath}" "$@" | sed '$d'; echo "${at('users/node')}"`,
    users: `RAN_ON="$0" exec "${process.execPath}" "$@"`,
  };
  for (const [folder, script] of Object.entries(scripts)) {
    fs.mkdirSync(at(folder));
    fs.writeFileSync(at(`${folder}/node`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  const program = `process.once('message', ({ home }) => {
    require('node:fs').writeFileSync(home, process.env.RAN_ON ?? 'the editor');
    process.send('');
  });`;
  fs.writeFileSync(at('keeper.cjs'), program);
  const env = { HOME: root, PATH: [at('old'), at('shim'), '/usr/bin', '/bin'].join(path.delimiter) };
  await new Keepers(root, expect.unreachable).start(at('keeper.cjs'), env, { home: at('ran-on') } as KeeperOrders);
  expect(fs.readFileSync(at('ran-on'), 'utf8')).toBe(at('users/node'));
});
