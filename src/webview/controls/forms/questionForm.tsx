import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import type { Reply } from '../../../model/messages/draft';
import type { Question } from '../../../model/thread/request';
import { Button } from '../button';
import { TextBox } from './textBox';

interface QuestionFormProps {
  questions: Question[];
  /** What had been answered before the form was drawn. */
  initial(question: Question): Reply | undefined;
  onReply(question: Question, reply: Reply): void;
  /** Gets the text for each question's id. */
  onAnswer(answers: Record<string, string>): Promise<unknown>;
}

export function QuestionForm({ questions, initial, onReply, onAnswer }: QuestionFormProps): VNode {
  const [replies, setReplies] = useState(() => new Map(questions.map((each) => [each.id, initial(each)])));
  const [sending, setSending] = useState(false);
  const ready = !sending && questions.every(({ id }) => replies.get(id)?.text.trim());
  const answer = async (): Promise<void> => {
    if (!ready) return;
    setSending(true);
    await onAnswer(Object.fromEntries(questions.map(({ id }) => [id, replies.get(id)?.text ?? ''])));
    setSending(false);
  };
  return (
    <>
      <div class="card-body">
        {questions.map((question) => (
          <QuestionField
            key={question.id}
            question={question}
            reply={replies.get(question.id)}
            onReply={(reply) => {
              setReplies((before) => new Map(before).set(question.id, reply));
              onReply(question, reply);
            }}
            onEnter={answer}
          />
        ))}
      </div>
      <div class="buttons">
        <Button look="primary" aria-disabled={!ready} onClick={answer}>
          Answer
        </Button>
      </div>
    </>
  );
}

interface QuestionFieldProps {
  question: Question;
  reply: Reply | undefined;
  onReply(reply: Reply): void;
  onEnter(): void;
}

function QuestionField({ question, reply, onReply, onEnter }: QuestionFieldProps): VNode {
  const group = useId();
  return (
    <fieldset class="question">
      <legend>
        {question.header && <strong>{question.header}: </strong>}
        {question.text}
      </legend>
      {question.options.map(({ label, description }) => (
        <label key={label} class="option">
          <input
            type="radio"
            name={group}
            checked={reply?.typed === false && reply.text === label}
            onClick={() => onReply({ text: label, typed: false })}
          />
          <span>
            {label} {description && <span class="muted">· {description}</span>}
          </span>
        </label>
      ))}
      <TextBox
        label="Your answer"
        placeholder={question.options.length > 0 ? 'Or type your own answer' : 'Type your answer'}
        secret={question.secret}
        value={reply?.typed ? reply.text : ''}
        onText={(text) => onReply({ text, typed: true })}
        onEnter={onEnter}
      />
    </fieldset>
  );
}
