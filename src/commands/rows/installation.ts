// Codex's installation and the user's account.
import * as z from 'zod/mini';
import { text } from '../fields';
import { row } from '../row';

const number = z.nullable(z.number());

export const INSTALLATION = {
  limits: row({
    title: 'Show Usage Limits',
    summary: 'Asks Codex for the usage limits. `resetsAt` is in milliseconds.',
    effect: 'reads',
    input: {},
    output: z.array(z.object({ usedPercent: z.number(), windowMinutes: number, resetsAt: number })),
    run: async (threads) =>
      (await threads.readLimits()).map(({ usedPercent, windowMinutes, resetsAt }) => ({
        usedPercent,
        windowMinutes,
        resetsAt,
      })),
  }),
  checkSetup: row({
    title: 'Check Setup',
    untrusted: true,
    summary:
      'Checks Codex, its home and the sign-in. `setting` names the setting that would mend a problem, and `mcpServer` is the argument for `signIn` when that would.',
    effect: 'reads',
    input: {},
    output: z.array(
      z.object({ subject: z.string(), ok: z.boolean(), text: z.string(), setting: text, mcpServer: text }),
    ),
    run: ({ installation }, _args, { signal = new AbortController().signal }) => installation.report(signal),
  }),
  restartCodex: row({
    title: 'Restart Codex',
    summary:
      "Gives every thread's next turn a new Codex, which reads the sign-in afresh. Running turns finish first. `usesDaemon` says that threads run in Codex's daemon, which is not restarted.",
    effect: 'acts',
    input: {},
    output: z.object({ usesDaemon: z.boolean() }),
    run: ({ installation }) => installation.restart(),
  }),
  installCodex: row({
    title: 'Install or Update Codex',
    summary: 'Runs the command that installs or updates Codex, in a terminal.',
    effect: 'acts',
    input: {},
  }),
  installCommandLine: row({
    title: "Install 'codex-threads' Command in PATH",
    untrusted: true,
    summary: "Links [the command line](shell.md) into `~/.local/bin`. VS Code's own terminals have it without this.",
    effect: 'acts',
    input: {},
    output: z.object({ path: z.string() }),
  }),
  signIn: row({
    title: 'Sign In to Codex',
    summary: "Runs Codex's sign-in in a terminal, or that of an MCP server.",
    effect: 'acts',
    input: { mcpServer: text },
  }),
};
