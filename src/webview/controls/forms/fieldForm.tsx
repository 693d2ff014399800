import type { ComponentChildren, VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import type { Reply } from '../../../model/messages/draft';
import { chosenIn, type Field } from '../../../model/thread/form';
import { Button } from '../button';
import { TextBox } from './textBox';

interface FieldFormProps {
  fields: Field[];
  /** Stands above the fields. */
  children: ComponentChildren;
  /** Beside Submit. */
  buttons: ComponentChildren;
  initial(field: Field): Reply | undefined;
  onReply(field: Field, reply: Reply): void;
  onAnswer(answers: Record<string, string>): Promise<unknown>;
}

/** An MCP server's form. The host checks the answers, and names the field of a wrong one. */
export function FieldForm({ fields, children, buttons, initial, onReply, onAnswer }: FieldFormProps): VNode {
  const [answers, setAnswers] = useState(
    () => new Map(fields.map((each) => [each.id, initial(each)?.text ?? each.initial])),
  );
  const [sending, setSending] = useState(false);
  const submit = async (): Promise<void> => {
    if (sending) return;
    setSending(true);
    await onAnswer(Object.fromEntries(answers));
    setSending(false);
  };
  return (
    <>
      <div class="card-body">
        {children}
        {fields.map((field) => (
          <FieldInput
            key={field.id}
            field={field}
            answer={answers.get(field.id) ?? ''}
            onAnswer={(text) => {
              setAnswers((before) => new Map(before).set(field.id, text));
              onReply(field, { text, typed: field.options.length === 0 });
            }}
            onEnter={submit}
          />
        ))}
      </div>
      <div class="buttons">
        <Button look="primary" aria-disabled={sending} onClick={submit}>
          Submit
        </Button>
        {buttons}
      </div>
    </>
  );
}

interface FieldInputProps {
  field: Field;
  answer: string;
  onAnswer(text: string): void;
  onEnter(): void;
}

function FieldInput({ field, answer, onAnswer, onEnter }: FieldInputProps): VNode {
  const group = useId();
  const several = field.kind === 'choices';
  const chosen = several ? chosenIn(answer) : [answer];
  const toggled = (value: string): string =>
    JSON.stringify(chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value]);
  return (
    <fieldset class="question field">
      <legend>
        <strong>{field.header}</strong>
        <span class="muted">{[field.required && 'required', field.text].map((words) => words && ` · ${words}`)}</span>
      </legend>
      {field.options.map(({ label, value }) => (
        <label key={value} class="option">
          <input
            type={several ? 'checkbox' : 'radio'}
            name={group}
            checked={chosen.includes(value)}
            onClick={() => onAnswer(several ? toggled(value) : value)}
          />
          <span>{label}</span>
        </label>
      ))}
      {field.options.length === 0 && (
        <TextBox label={field.header} value={answer} onText={onAnswer} onEnter={onEnter} />
      )}
    </fieldset>
  );
}
