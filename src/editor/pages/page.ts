import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { Disposables } from '../../base/disposables';
import { Lane } from '../../base/lanes';
import { messageOf } from '../../base/log';
import type { Signal } from '../../base/signal';
import { Throttle } from '../../base/throttle';
import { isNew } from '../../model/thread/newThread';
import { NotSentError, type Threads } from '../../threads/threads';
import { KEY_CATCHER } from '../../webview/protocol/keyCatcher';
import { FromAnyPage, type ToAnyPage } from '../../webview/protocol/messages';
import { runByHand } from '../commands/runByHand';
import type { Pins } from '../tree/pins';
import type { CodeEditor } from '../ui/codeEditor';
import type { Documents } from '../ui/documents';
import { insertInTerminal } from '../ui/insertInTerminal';
import { notify } from '../ui/notifications';
import { LandQuestion } from './landQuestion';

const Images = z.array(z.string());

export interface PageHost {
  threads: Threads;
  documents: Documents;
  codeEditor: CodeEditor;
  pins: Pins;
  extensionUri: vscode.Uri;
}

/** What keeps a page current. */
export interface Feed<Out> {
  onDidChange: Signal;
  /** The message that brings the page up to date. */
  update(): Promise<Out>;
  dispose(): void;
}

/** The thread that a link is in, and the folder that its path starts from. */
export interface LinkOwner {
  threadId: string;
  cwd: string | null;
}

interface PageKind<In> {
  /** Its name in `dist/`. */
  bundle: string;
  /** However fast Codex streams, the page gets at most one update in this time. */
  updateMs: number;
  /** A page shows untrusted text, so its messages are not taken on trust either. */
  messages: z.ZodMiniType<In>;
}

/** The extension's side of a webview page: it loads the page, feeds it, and does what every page can ask for. */
export abstract class Page<In, Out, Source extends Feed<Out>> {
  protected feed: Source | null = null;
  protected readonly owned = new Disposables();
  readonly landQuestion: LandQuestion;
  private sends = new Lane();
  private readonly updates: Throttle;
  private generation = 0;
  private disposed = false;

  constructor(
    private readonly webview: vscode.Webview,
    protected readonly host: PageHost,
    { bundle, updateMs, messages }: PageKind<In>,
  ) {
    this.updates = this.owned.add(new Throttle(updateMs, () => this.flush()));
    this.landQuestion = this.owned.add(new LandQuestion(host.threads.messages.drafts, (message) => this.post(message)));
    const receive = (raw: unknown): void => {
      const [common, own] = [FromAnyPage.safeParse(raw).data, messages.safeParse(raw).data];
      // Only a page whose own messages include it may run a command.
      const allowed = common && (own || common.type !== 'command');
      Promise.all([own && this.handle(own), allowed && this.serve(common)]).catch((error: unknown) =>
        notify('error', messageOf(error)),
      );
    };
    this.owned.add(webview.onDidReceiveMessage(receive));
    load(webview, host.extensionUri, bundle);
    host.threads.wake();
  }

  dispose(): void {
    this.disposed = true;
    this.unfollow();
    this.owned.dispose();
  }

  protected abstract handle(message: In): Promise<unknown>;
  protected abstract ownerOf(threadId: string | undefined): LinkOwner;

  /** Runs a public command for the page, as a keybinding would. */
  protected async execute(threadId: string, name: string, args: Record<string, unknown>): Promise<unknown> {
    return vscode.commands.executeCommand(`codexThreads.${name}`, { ...args, threadId, via: 'panel' });
  }

  protected post(message: Out | ToAnyPage): void {
    if (!this.disposed) void this.webview.postMessage(message);
  }

  /** Feeds the page from this source, in place of the last one. */
  protected async follow(open: () => Promise<Source>): Promise<void> {
    const generation = this.unfollow();
    try {
      const feed = await open();
      if (generation !== this.generation || this.disposed) return feed.dispose();
      this.feed = feed;
      feed.onDidChange.on(this.updates.request);
      await this.flush();
    } catch (error) {
      if (generation === this.generation) this.post({ type: 'problem', text: messageOf(error) });
    }
  }

  protected flush(): Promise<void> {
    const { feed } = this;
    this.updates.cancel();
    return this.sends.run(async () => {
      const problem = (error: unknown): ToAnyPage => ({ type: 'problem', text: messageOf(error) });
      const message = feed === this.feed && (await feed?.update().catch(problem));
      if (message && feed === this.feed) this.post(message);
    });
  }

  protected unfollow(): number {
    this.feed?.dispose();
    this.feed = null;
    this.sends = new Lane();
    return ++this.generation;
  }

  private async serve(message: FromAnyPage): Promise<unknown> {
    if (message.type === 'ready') return this.landQuestion.show();
    if (message.type === 'landAnswer' || message.type === 'landTyped') return this.landQuestion.hear(message);
    if (message.type === 'copy') return vscode.env.clipboard.writeText(message.text);
    if (message.type === 'openThread') return runByHand('open', { threadId: message.threadId });
    if (message.type === 'openLink') {
      const owner = this.ownerOf(message.threadId);
      return this.host.documents.openLink(message.href, owner.cwd, owner.threadId);
    }
    if (message.type === 'insert') {
      const { into, text, threadId } = message;
      return into === 'editor'
        ? this.host.codeEditor.insert(text)
        : insertInTerminal(this.host.threads.tasks.apps, text, this.ownerOf(threadId).cwd);
    }
    const { callId, threadId, command } = message;
    const { feed } = this;
    try {
      await this.execute(threadId, command.name, command.args);
      await this.flush();
      return this.post({ type: 'result', callId });
    } catch (error) {
      const inOutbox = error instanceof NotSentError;
      const text = command.args.text ?? command.args.objective ?? command.args.instructions ?? command.args.draft;
      // The page that would have taken the text back has closed or moved on. A new thread's text never left its draft.
      const restored = this.feed !== feed && !inOutbox && !isNew(threadId) && typeof text === 'string';
      if (restored) {
        await this.host.threads.messages.drafts.append(threadId, text, Images.safeParse(command.args.images).data);
        notify('error', `${messageOf(error)} The text is in the thread's composer.`);
      }
      return this.post({ type: 'result', callId, error: { text: messageOf(error), inOutbox, restored } });
    }
  }
}

/** Loads one of the pages in `dist/` under a policy that admits nothing else: no frames or connections, and only the images that the host sends. */
function load(webview: vscode.Webview, extensionUri: vscode.Uri, page: string): void {
  const dist = vscode.Uri.joinPath(extensionUri, 'dist');
  const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
  const nonce = randomUUID();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}; img-src data:`;
  webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [dist] };
  webview.html = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}; form-action 'none'; base-uri 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Codex Threads</title>
${page === 'panel' ? `<script nonce="${nonce}">${KEY_CATCHER}</script>` : ''}
<link rel="stylesheet" href="${address(`${page}.css`)}">
</head>
<body><div id="root"></div><script nonce="${nonce}" src="${address('pages.js')}" data-page="${page}"></script></body>
</html>`;
}
