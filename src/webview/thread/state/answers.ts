import type { OpenAnswer, Reply } from '../../../model/messages/draft';
import type { Question } from '../../../model/thread/request';
import type { ThreadView } from '../../../model/thread/threadView';
import type { OpenQuestion } from '../../../model/transcript/item';
import { appendToDraft, flushDraft, saveSoon } from './draft';
import { shown } from './shown';

/** The answers that have been begun and not sent. They are kept here because a form can vanish at any moment. */
let answers: OpenAnswer[] = [];
/** The saved answers that the host has sent, until their question is on the page. */
let restored: OpenAnswer[] = [];
/** The answers as another page typed them. They are its to rescue. */
let mirrored: OpenAnswer[] | null = null;

function answering(questions: Question[]): (answer: OpenAnswer) => boolean {
  return ({ questionId, question }) => questions.some(({ id, text }) => id === questionId && text === question);
}

function setAnswers(next: OpenAnswer[]): void {
  answers = next;
  saveSoon({ answers });
}

function takeOut(matches: (answer: OpenAnswer) => boolean): OpenAnswer[] {
  const taken = answers.filter(matches);
  if (taken.length > 0) setAnswers(answers.filter((answer) => !taken.includes(answer)));
  return taken;
}

export function restoreAnswers(saved: OpenAnswer[], typedElsewhere: boolean): void {
  mirrored = typedElsewhere ? saved : null;
  answers = saved;
  restored = saved;
}

export function savedReply(question: Question): Reply | undefined {
  return question.secret ? undefined : answers.find(answering([question]));
}

/** A secret stays in its form alone. */
export function saveReply(question: Question, reply: Reply): void {
  if (question.secret) return;
  takeOut(answering([question]));
  if (reply.text !== '') setAnswers([...answers, { questionId: question.id, question: question.text, ...reply }]);
}

/** Takes the answers out of the draft as they are sent. Call the result if that fails. */
export function releaseAnswers(questions: Question[]): () => void {
  const taken = takeOut(answering(questions));
  flushDraft();
  return () => {
    takeOut(answering(questions));
    setAnswers([...answers, ...taken]);
    rescueAnswers();
  };
}

/** Questions that the model asked without waiting, in the shape of those that it waits for. */
export function toQuestions(questions: OpenQuestion[]): Question[] {
  return questions.map(({ title, options }, index) => ({
    id: String(index),
    header: '',
    text: title,
    options: options.map((label) => ({ label, description: '' })),
    secret: false,
  }));
}

function stillAsked(view: ThreadView): Question[] {
  const items = shown.turns.value.findLast((turn) => !turn.inherited)?.items ?? [];
  const sincePrompt = items.slice(items.findLastIndex(({ type }) => type === 'user') + 1);
  return [
    ...view.requests.flatMap((request) => ('questions' in request ? request.questions : [])),
    ...sincePrompt.flatMap((item) => (item.type === 'agent' ? toQuestions(item.questions) : [])),
  ];
}

/** Moves to the composer what was typed for a question that can no longer be answered. */
export function rescueAnswers(): void {
  const view = shown.view.value;
  // With later turns unread, the last one's questions are not known.
  if (answers.length === 0 || answers === mirrored || !view || view.hasLater) return;
  const isAsked = answering(stillAsked(view));
  // After a reload, the daemon repeats a running turn's request only once the window has joined it again.
  restored = view.busy ? restored.filter((answer) => !isAsked(answer)) : [];
  const orphans = takeOut((answer) => !isAsked(answer) && !restored.includes(answer));
  const typed = orphans.filter(({ typed, text }) => typed && text.trim() !== '');
  if (typed.length === 0) return;
  shown.error.value = 'Codex is no longer waiting for your answer. It is in the message box and has not been sent.';
  appendToDraft(typed.map(({ questionId, question, text }) => `${question || questionId}\n${text}`).join('\n\n'));
}
