// dist/mcp.js: all that uses the MCP SDK. It is a bundle of its own, so that no other command has to load the SDK.
import { once } from 'node:events';
import { McpServer, type StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

export interface Tool {
  name: string;
  description: string;
  /** In JSON Schema. */
  input: Record<string, unknown>;
  onlyReads: boolean;
  call(argument: unknown, meta: unknown, signal: AbortSignal): Promise<{ text: string; isError: boolean }>;
}

/** The table checks the argument, and says better what is wrong with it. */
function unchecked(schema: Tool['input']): StandardSchemaWithJSON {
  const jsonSchema = { input: () => schema, output: () => schema };
  return { '~standard': { version: 1, vendor: 'codex-threads', validate: (value) => ({ value }), jsonSchema } };
}

/** Resolves when the client has gone. */
export async function serveTools(version: string, instructions: string, tools: Tool[]): Promise<void> {
  const ended = once(process.stdin, 'end');
  const handle = serveStdio(() => {
    const server = new McpServer({ name: 'codex-threads', version }, { instructions });
    for (const { name, description, input, onlyReads, call } of tools) {
      const annotations = { readOnlyHint: onlyReads, destructiveHint: false, openWorldHint: false };
      server.registerTool(
        name,
        { description, inputSchema: unchecked(input), annotations },
        async (argument, context) => {
          const { text, isError } = await call(argument, context.mcpReq._meta, context.mcpReq.signal);
          return { content: [{ type: 'text', text }], isError };
        },
      );
    }
    return server;
  });
  await ended;
  await handle.close();
}
