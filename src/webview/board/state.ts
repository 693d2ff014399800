import { batch, signal } from '@preact/signals';
import type { BoardView } from '../../model/board/board';
import type { Lane, TurnDetail } from '../../model/board/forkGraph';
import { call, settle } from '../protocol/calls';
import { host } from '../protocol/host';
import type { BoardChoices, PanelCommand, PanelOptions, ToBoard } from '../protocol/messages';
import { takeDraft } from './drafts';
import { showForm } from './taskForm';

/** What the board shows. */
export const board = {
  view: signal<BoardView | null>(null),
  now: signal(Date.now()),
  options: signal<Omit<PanelOptions, 'place'>>({ enterWhileBusy: 'steer', userHome: '' }),
  graphOf: signal<string | null>(null),
  lanes: signal<Lane[] | null>(null),
  /** By turn id. */
  details: signal<ReadonlyMap<string, TurnDetail>>(new Map()),
  problem: signal<string | null>(null),
  /** Why the user's last action failed, and its thread. */
  error: signal<{ threadId: string; name: PanelCommand['name']; text: string } | null>(null),
};

/** What has not changed stays the same object, and so is not drawn again. */
function reusing<T extends { id: string }>(before: T[] | null | undefined, after: T[]): T[] {
  const known = new Map(before?.map((each) => [each.id, each]));
  return after.map((each) => {
    const old = known.get(each.id);
    return old && JSON.stringify(old) === JSON.stringify(each) ? old : each;
  });
}

/** A refused Push asks for a pull, so it is shown only until the target has moved. */
function dropOutdatedError(view: BoardView): void {
  const error = board.error.value;
  if (error?.name !== 'pushTarget') return;
  const [was, is] = [board.view.value, view].map((each) => each?.rows.find(({ id }) => id === error.threadId));
  if (JSON.stringify(was?.task?.branch) !== JSON.stringify(is?.task?.branch)) board.error.value = null;
}

function update({ now, choices, options, view, lanes }: Extract<ToBoard, { type: 'board' }>): void {
  if (view || lanes !== undefined) host.setState({ ...host.getState(), ...choices });
  board.now.value = now;
  board.problem.value = null;
  board.graphOf.value = choices.graphOf;
  if (JSON.stringify(options) !== JSON.stringify(board.options.value)) board.options.value = options;
  if (view) dropOutdatedError(view);
  if (view) board.view.value = { ...view, rows: reusing(board.view.value?.rows, view.rows) };
  if (lanes !== undefined) board.lanes.value = lanes && reusing(board.lanes.value, lanes);
}

export function receive(message: ToBoard): void {
  switch (message.type) {
    case 'board':
      batch(() => update(message));
      break;
    case 'detail':
      board.details.value = new Map([...board.details.value, [message.detail.turnId, message.detail]]);
      break;
    case 'draft':
      takeDraft(message.threadId, message.text);
      break;
    case 'taskForm':
      showForm(message.form);
      break;
    case 'problem':
      board.problem.value = message.text;
      break;
    case 'result':
      settle(message);
      break;
  }
}

export function choose(choices: Partial<BoardChoices>): void {
  host.postMessage({ type: 'choices', choices });
}

/** Runs a command on a thread, and shows its failure. */
export async function act(threadId: string, command: PanelCommand): ReturnType<typeof call> {
  board.error.value = null;
  const error = await call(threadId, command);
  if (error) board.error.value = { threadId, name: command.name, text: error.text };
  return error;
}
