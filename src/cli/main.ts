import path from 'node:path';

/** `folder` has the bundle. It resolves to the exit status. */
export async function main(folder: string, version: string): Promise<number> {
  if (process.argv[2] !== 'mcp') return 2;
  const warn = (text: string): void => void process.stderr.write(`${text}\n`);
  const { serve } = await import('../mcp/main');
  await serve({ version, keeperProgram: path.join(folder, 'keeper.js'), env: process.env, warn });
  return 0;
}
