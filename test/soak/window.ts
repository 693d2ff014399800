// One window of the soak, in a process of its own so that it can really be killed.
import { scratchThreads } from '../support/scratchThreads';

const { scratch, executable, workspace, keeper } = JSON.parse(process.argv[2]);
const tell = (message: object) => process.connected && process.send?.(message, () => {});
const threads = scratchThreads(scratch, executable, {
  env: process.env,
  workspace,
  keeperProgram: () => keeper,
  checkSettings: () => ({
    setting: `sleep 0.5; git rev-parse 'HEAD^{tree}' >> '${scratch.root}/checked'`,
    seconds: 60,
  }),
  warn: (warning) => tell({ warning }),
  log: { info: (log) => tell({ log }), warn: (log) => tell({ log }) },
  timings: { requestMs: 3000, stopMs: 5000, pollMs: 500, keeperIdleMs: 2000 },
});
threads.parts.outbox.onDidChange.on((threadId) =>
  tell({ saved: threads.parts.outbox.of(threadId).map(({ text }) => text) }),
);

export const CALLS = {
  start: (cwd: string, text: string) => threads.actions.start({ cwd, text }),
  fork: (request) => threads.actions.fork(request),
  startAttempts: (request) => threads.actions.startAttempts(request),
  startTask: (request) => threads.actions.startTask(request),
  turns: (threadId: string) => threads.transcripts.read(threadId),
  isLanding: async (threadId: string) => threads.landings.isUnderWay(threadId),
  land: async (threadId: string, message: string) =>
    threads.landings.request([{ preview: await threads.landings.preview(threadId), message }]),
  landed: (threadId: string) => threads.landings.ended(threadId, AbortSignal.timeout(240_000)),
  handOver: (cwd: string, text: string, after: string[]) =>
    threads.backlog.add({ cwd, after, prompts: [{ text, after: [] }] }),
  resumeTasks: async (cwd: string) => threads.backlog.resume(await threads.backlog.repositoryOf(cwd)),
  tasks: async () => threads.files.all(),
  submit: (intent, threadId: string, text: string) => threads.messages.submit(intent, { threadId, text }),
  status: (threadId: string) => threads.messages.status(threadId),
  stop: (threadId: string) => threads.actions.stop(threadId),
  pause: (threadId: string) => threads.queues.pause(threadId),
  resume: (threadId: string, retryFirst = false) => threads.queues.resume(threadId, retryFirst),
  continue: (threadId: string) => threads.messages.continueTurn(threadId),
  retry: (threadId: string) => threads.queues.retry(threadId),
  edit: (ref, text: string) => threads.messages.edit(ref, text),
  move: (ref, index: number) => threads.messages.move(ref, index),
  cancel: (ref) => threads.messages.cancel(ref),
  discard: (ref) => threads.messages.discard(ref),
  promote: (ref) => threads.messages.promote(ref),
  resubmit: (ref) => threads.messages.resubmit(ref),
};

process.on('message', ({ id, name, args }) =>
  CALLS[name](...args).then(
    (result) => tell({ id, result }),
    (error) => tell({ id, error: error.message }),
  ),
);
process.on('disconnect', () => threads.dispose().then(() => process.exit()));
