import type { VNode } from 'preact';
import type { Answer, UserRequest } from '../../../model/thread/request';
import { Asker, Choices, HEADINGS, Reason, Subject } from '../../controls/forms/approval';
import { FieldForm } from '../../controls/forms/fieldForm';
import { QuestionForm } from '../../controls/forms/questionForm';
import { Icon } from '../../controls/icon';
import { host } from '../../protocol/host';
import { releaseFocus } from '../focus';
import { releaseAnswers, savedReply, saveReply } from '../state/answers';
import { run } from '../state/commands';
import { shown } from '../state/shown';
import { Edit } from '../transcript/edit';

export function RequestCard({ request }: { request: UserRequest }): VNode {
  const { icon, text } = HEADINGS[request.type];
  return (
    <section class="card request">
      <h2>
        <Icon name={icon} />
        {text}
      </h2>
      <Asker request={request} />
      <Body request={request} />
    </section>
  );
}

function Body({ request }: { request: UserRequest }): VNode {
  const answer = async (reply: Answer, recover?: () => void): Promise<void> => {
    // A form that is refused stays, and so does the focus in it.
    if (request.type !== 'form' || 'choice' in reply) releaseFocus();
    const answered = await run({ name: 'answer', args: { requestId: request.id, ...reply } }, recover);
    if (answered && request.type === 'link' && 'choice' in reply && reply.choice === 'accept')
      host.postMessage({ type: 'openLink', href: request.url });
  };
  if (request.type === 'questions') {
    const onAnswer = (answers: Record<string, string>): Promise<void> =>
      answer({ answers }, releaseAnswers(request.questions));
    return <QuestionForm questions={request.questions} initial={savedReply} onReply={saveReply} onAnswer={onAnswer} />;
  }
  const choices = <Choices choices={request.choices} onChoose={(choice) => answer({ choice })} />;
  if (request.type === 'form' && request.questions.length > 0) {
    const onAnswer = (answers: Record<string, string>): Promise<void> =>
      answer({ answers }, releaseAnswers(request.questions));
    return (
      <FieldForm
        fields={request.questions}
        buttons={choices}
        initial={savedReply}
        onReply={saveReply}
        onAnswer={onAnswer}
      >
        <Reason request={request} />
      </FieldForm>
    );
  }
  return (
    <>
      <Subject request={request} userHome={shown.options.value.userHome}>
        {request.type === 'edit' && <Edit {...request} open />}
      </Subject>
      {choices}
    </>
  );
}
