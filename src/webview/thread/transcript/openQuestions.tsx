import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { OpenQuestion } from '../../../model/transcript/item';
import { QuestionForm } from '../../controls/forms/questionForm';
import { Icon } from '../../controls/icon';
import { releaseAnswers, savedReply, saveReply, toQuestions } from '../state/answers';
import { shown } from '../state/shown';
import { submit } from '../state/submission';

/** Questions that the model asked without waiting. The answer is an ordinary message. */
export function OpenQuestions({ questions, answerable }: { questions: OpenQuestion[]; answerable: boolean }): VNode {
  const [answered, setAnswered] = useState(false);
  const fields = toQuestions(questions);
  const answer = async (answers: Record<string, string>): Promise<void> => {
    const lines = questions.map(({ title }, index) => (questions.length > 1 ? `${title}\n` : '') + answers[index]);
    // If it fails, the text is in the composer or the outbox, and a form still open would send it a second time.
    setAnswered(true);
    releaseAnswers(fields);
    await submit(shown.view.value?.busy ? 'steer' : 'send', lines.join('\n\n'));
  };
  if (answered || !answerable) {
    return (
      <>
        {questions.map(({ title, options }) => (
          <p key={title} class="note">
            <Icon name="question" />
            {options.length > 0 ? `${title} (${options.join(' / ')})` : title}
          </p>
        ))}
      </>
    );
  }
  return (
    <div class="card">
      <QuestionForm questions={fields} initial={savedReply} onReply={saveReply} onAnswer={answer} />
    </div>
  );
}
