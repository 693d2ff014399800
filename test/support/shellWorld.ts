// The world of the integration tests, with the command line and an editor's window on one workspace.
import path from 'node:path';
import { commandLine } from './commandLine';
import { installCachedKeeper } from './keepers';
import { CODEX, withoutScript } from './scratchCodex';
import { test as base, type TestWindow } from './world';

export const test = base.extend<{ shell: ReturnType<typeof commandLine>; win: TestWindow }>({
  shell: ({ world: { scratch } }, use) =>
    use(commandLine(scratch, installCachedKeeper(path.join(scratch.root, 'extension')), withoutScript(CODEX))),
  win: ({ world, shell }, use) =>
    use(
      world.open({
        workspace: world.scratch.project,
        commandLine: shell.program,
        keeperProgram: () => path.join(path.dirname(shell.program), 'keeper.js'),
      }),
    ),
});
