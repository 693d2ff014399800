import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import type { Panels } from '../panel/panels';
import { chosen } from '../ui/chosen';
import type { CodeEditor } from '../ui/codeEditor';
import type { Workspace } from '../workspace';
import { SearchFilters } from './searchFilters';
import { type Hit, pickHit } from './searchPick';

export function searchHandlers(
  threads: Threads,
  choice: ThreadChoice,
  panels: Panels,
  workspace: Workspace,
  codeEditor: CodeEditor,
): Handler[] {
  async function open({ threadId: id, turnId, query }: Hit): Promise<void> {
    const panel = panels.open(id);
    if (turnId) await panel.reveal(turnId, query);
  }
  return [
    handler('search', async (given) => {
      const filters = new SearchFilters(given, workspace.projects, codeEditor.lastFile);
      await open(chosen(await pickHit(threads, 'Search Threads', filters)));
    }),
    handler('searchChanges', async ({ files }) => {
      const changedFile = files?.[0] ?? codeEditor.lastFile;
      if (!changedFile) throw new Error('No file is open. Open one, or choose it in the Explorer.');
      const filters = new SearchFilters({ changedFile }, workspace.projects);
      await open(chosen(await pickHit(threads, 'Search Threads', filters)));
    }),
    handler('findInThread', async (args) => {
      const id = await choice.resolve(args.threadId);
      const filters = new SearchFilters({}, workspace.projects);
      await open(chosen(await pickHit(threads, `Find in ${choice.describe(id)}`, filters, id)));
    }),
  ];
}
