import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { BoardRow } from '../../model/board/board';
import type { UserRequest } from '../../model/thread/request';
import { Button } from '../controls/button';
import { Change } from '../controls/change';
import { Asker, Choices, HEADINGS, Reason, Subject } from '../controls/forms/approval';
import type { PanelCommand } from '../protocol/messages';
import { board } from './state';

/** A thread's next request can take the place of the last at once, and a click that was meant for that one must miss. */
const UNREAD_MS = 1000;

interface RowRequestProps {
  row: BoardRow;
  request: UserRequest;
  run(command: PanelCommand): Promise<unknown>;
}

/** An approval is answered here. What takes typing, or opens a link, is answered in the thread. */
export function RowRequest({ row: { cwd }, request, run }: RowRequestProps): VNode {
  const [isNew, setNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(setNew, UNREAD_MS, false);
    return () => clearTimeout(timer);
  }, []);
  const { userHome } = board.options.value;
  const isForPanel =
    request.type === 'questions' ||
    request.type === 'link' ||
    (request.type === 'form' && request.questions.length > 0);
  const { text } = HEADINGS[request.type];
  const choose = async (choice: string): Promise<void> =>
    void (await run({ name: 'answer', args: { requestId: request.id, choice } }));
  return (
    <div class="card row-request">
      <strong>{text}</strong>
      <Asker request={request} />
      {isForPanel ? (
        <>
          {request.type === 'questions' ? (
            <p class="said">{request.questions[0]?.text}</p>
          ) : (
            <Reason request={request} />
          )}
          <div class="buttons">
            <Button look="primary" onClick={() => run({ name: 'open', args: {} })}>
              Answer…
            </Button>
          </div>
        </>
      ) : (
        <>
          <Subject request={request} userHome={userHome}>
            {request.type === 'edit' &&
              request.changes.map((change) => (
                <Change key={change.path} change={change} userHome={userHome} cwd={cwd} open />
              ))}
          </Subject>
          <Choices choices={request.choices} disabled={isNew} onChoose={choose} />
        </>
      )}
    </div>
  );
}
