export interface Timings {
  /** For Codex to answer a request. */
  requestMs: number;
  /** For a stopped turn to be seen to end. */
  stopMs: number;
  /** For each step on the desktop socket, whose router can take 10 s to say that nobody holds a thread. */
  desktopMs: number;
  /** A message must be nowhere for this long before it is called not sent. */
  missingMs: number;
  /** Between looks at what no event announces, such as another process being killed. */
  pollMs: number;
  /** For an idle thread to stay loaded when it has MCP servers, hooks or session approvals. */
  lingerMs: number;
  /** For a keeper to stay with no window and nothing to do. It is longer than a reload takes. */
  keeperIdleMs: number;
  /** For a keeper to stay with no window, only for an answer to an approval or a question. */
  unansweredMs: number;
  /** For `gh` to answer. */
  githubMs: number;
  /** The shortest pause between two looks at a repository's pull requests. */
  pullsMs: number;
}

export const TIMINGS: Timings = {
  requestMs: 20_000,
  stopMs: 15_000,
  desktopMs: 12_000,
  missingMs: 3000,
  pollMs: 3000,
  lingerMs: 600_000,
  keeperIdleMs: 40_000,
  unansweredMs: 86_400_000,
  githubMs: 45_000,
  pullsMs: 15_000,
};
