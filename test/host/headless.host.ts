import assert from 'node:assert/strict';
import { mock } from 'node:test';
import * as vscode from 'vscode';
import { eventually, type HostContext, test } from '../support/editorHost';

interface Answer {
  threadId: string;
  sourceThreadId: string;
  exitCode: number;
  lastMessage: string;
  turns: { status: string }[];
}

const run = async (name: string, args: object) => vscode.commands.executeCommand<Answer>(`codexThreads.${name}`, args);
const fork = (args: object) => run('forkHeadless', { skipGitRepoCheck: true, ...args });

async function finishedThread({ project }: HostContext, text: string, name?: string) {
  const { threadId } = await run('new', { cwd: project, text, name });
  await eventually(async () => (await run('read', { threadId })).turns[0]?.status === 'completed');
  return threadId;
}

/** A test cannot click in this editor, so the prompts that `answers` names are answered for the user. */
async function answering(answers: Record<string, (...args: never[]) => unknown>, body: () => Promise<void>) {
  for (const [name, answer] of Object.entries(answers)) mock.method(vscode.window, name as never, answer as never);
  await body().finally(() => mock.restoreAll());
}

test('forkHeadless takes a name and returns the fork, its exit code and its last message', async (context) => {
  const sourceThreadId = await finishedThread(context, 'headless source', 'Headless by name');
  const result = await fork({ threadId: 'Headless by name', text: 'headless prompt', config: { model: 'other' } });
  const { threadId } = result;
  assert.deepEqual(result, { threadId, sourceThreadId, exitCode: 0, lastMessage: 'Reply to headless prompt' });
  assert.deepEqual(context.model.seen(threadId), ['headless source', 'headless prompt']);
  await assert.rejects(fork({ threadId: '--last' }), /No thread has the id or name/);
  await assert.rejects(fork({ threadId, sandbox: 'none' }), /"sandbox" must be one of/);
});

test('forkHeadless asks which of two threads a name means, or tells a program their ids', async (context) => {
  const first = await finishedThread(context, 'headless twin 1', 'Headless twin');
  const second = await finishedThread(context, 'headless twin 2', 'Headless twin');
  const request = { threadId: 'Headless twin', text: 'headless twin prompt' };
  await assert.rejects(fork(request), new RegExp(`Several threads match.*${second}, ${first}`));
  const made = mock.method(vscode.window, 'createQuickPick');
  const forking = fork({ ...request, interactive: true });
  const pick = await eventually(() => made.mock.calls[0].result ?? assert.fail()).finally(() => mock.restoreAll());
  await eventually(() => pick.activeItems[0].id === second);
  await vscode.commands.executeCommand('workbench.action.quickOpenSelectNext');
  await vscode.commands.executeCommand('workbench.action.acceptSelectedQuickOpenItem');
  assert.equal((await forking).sourceThreadId, first);
});

test('forkHeadless runs a dangerous flag only after a modal confirmation, even for a program', async (context) => {
  const threadId = await finishedThread(context, 'headless danger');
  for (const flag of ['dangerouslyBypassApprovalsAndSandbox', 'dangerouslyBypassHookTrust']) {
    const request = { threadId, text: `headless ${flag}`, [flag]: true };
    await answering({ showWarningMessage: async () => undefined }, () =>
      assert.rejects(fork(request), /not confirmed/),
    );
    assert(!context.model.requests.some(({ prompt }) => prompt === request.text));
    const showWarningMessage = async (_text: string, { modal }: vscode.MessageOptions, button: string) =>
      modal ? button : undefined;
    await answering({ showWarningMessage }, async () => assert.equal((await fork(request)).exitCode, 0));
  }
});

test('forkHeadless by hand opens the panel during the run, and offers a failed prompt again', async (context) => {
  const threadId = await finishedThread(context, 'headless by hand');
  const offered: unknown[] = [];
  const create = vscode.window.createInputBox;
  const createInputBox = () => {
    const [box, accepted] = [create(), new vscode.EventEmitter<void>()];
    const show = () => {
      offered.push(box.value);
      box.value = 'headless typed';
      accepted.fire();
    };
    return Object.assign(box, { show, onDidAccept: accepted.event });
  };
  await answering({ createInputBox }, async () => {
    const request = { threadId, interactive: true };
    await assert.rejects(fork({ ...request, enable: ['no_such_feature'] }), /prompt is kept.*no_such_feature/);
    const finish = context.model.slow('headless typed');
    const running = fork(request);
    await eventually(() => vscode.window.tabGroups.activeTabGroup.activeTab?.label === 'headless typed');
    finish();
    await running;
    await fork(request);
  });
  assert.deepEqual(offered, ['', 'headless typed', '']);
});
