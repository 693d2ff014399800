import type { Host } from '../commands/window';

/** Serves MCP on stdio. It resolves when the client has gone, and the process then exits. */
export async function serve(_host: Host): Promise<void> {
  throw new Error('This build has no MCP server.');
}
