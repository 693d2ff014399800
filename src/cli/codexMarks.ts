/** The variables that Codex gives the commands that a model runs. */
export const CODEX_MARKS = ['CODEX_THREAD_ID', 'CODEX_SANDBOX', 'CODEX_SANDBOX_NETWORK_DISABLED'];
