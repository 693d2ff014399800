// What a caller with no screen is shown before it answers an approval or a question.
import type { UserRequest } from '../model/thread/request';
import { withUnseenShown } from '../model/transcript/unseen';
import type { Plan } from './consent';
import { CommandError } from './errors';

function linesOf(request: UserRequest, answers: Record<string, string>): (string | null)[] {
  switch (request.type) {
    case 'command':
      return [`$ ${request.command}`, request.cwd && `In ${request.cwd}`, ...request.grants, request.reason];
    case 'edit':
      return [...request.changes.map(({ kind, path }) => `${kind} ${path}`), ...request.grants, request.reason];
    case 'permissions':
      return [...request.grants, request.reason];
    case 'tool':
      return [request.reason, `${request.server}: ${request.tool ?? ''} ${request.input}`];
    case 'link':
      return [request.reason, `${request.server}: ${request.url}`];
    case 'form':
      return [`${request.server}: ${request.reason}`, ...Object.entries(answers).map((pair) => pair.join(': '))];
    case 'questions':
      return request.questions.map(({ id, text, secret }) => `${text} ${secret ? '(hidden)' : (answers[id] ?? '')}`);
  }
}

/** `thread` is the thread as the caller knows it. */
export function answerPlan(
  thread: string,
  pending: UserRequest[],
  { requestId, choice, answers }: { requestId: string; choice?: string; answers?: Record<string, string> },
): Plan {
  const request = pending.find(({ id }) => id === requestId);
  if (!request) {
    const others = pending.length > 0 ? ` It waits for: ${pending.map(({ id }) => id).join(', ')}.` : '';
    throw new Error(`Codex is not waiting for an answer to ${JSON.stringify(requestId)}.${others}`);
  }
  const choices = 'choices' in request && !answers ? request.choices : [];
  const chosen = choices.find(({ id }) => id === choice);
  if (choices.length > 0 && !chosen)
    throw new CommandError('wrongCall', `Give a "choice" of: ${choices.map(({ id }) => id).join(', ')}.`);
  const lines = linesOf(request, answers ?? {}).filter(Boolean);
  return {
    question: `Answer ${thread}${chosen ? ` with: ${withUnseenShown(chosen.label)}` : ''}?`,
    detail: withUnseenShown(lines.join('\n')),
    button: 'Answer',
  };
}
