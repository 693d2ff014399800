import stripAnsi from 'strip-ansi';
import { baseName } from '../../base/disk/pathKey';
import { plural } from '../../base/words/plural';
import { isAgentMessage } from '../messages/agentMessage';
import { toldWords } from '../messages/dropNote';
import { addedContext, ownWords } from '../thread/prompt';
import type { ThreadSummary } from '../thread/thread';
import { diffLines } from './fileChange';
import type { Item } from './item';
import { contained, escaped, fenced, literal, quoted } from './markdownText';
import { itemNote, outcomeOf, turnNote } from './outcome';
import { isInventedTurnId, type Turn } from './transcript';

/** The blocks of a part of the document. One that is null, false or empty is left out. */
type Blocks = (string | null | false | undefined)[];

function aside(sentence: string | null | false | undefined): string | null {
  return sentence ? `*${sentence}*` : null;
}

function named(name: string, item: Item): string {
  const outcome = outcomeOf(item);
  return outcome ? `${name} (${outcome})` : name;
}

function itemBlocks(item: Item, steered: boolean): Blocks {
  switch (item.type) {
    case 'user': {
      const images = item.images.map((path, index) => (path === null ? `Image ${index + 1}` : baseName(path)));
      return [
        `**${isAgentMessage(item.clientId) ? 'An agent' : 'You'}**${steered ? ' (steered)' : ''}`,
        quoted(literal(ownWords(item.text))),
        images.length > 0 && `*Attached, and not exported:* ${escaped(images.join(', '))}`,
        aside(addedContext(item.text) && 'The context that the editor or the app added is left out.'),
        aside(item.drops && escaped(toldWords(item.drops))),
      ];
    }
    case 'agent':
      return ['**Codex**', contained(item.text), aside(itemNote(item))];
    case 'reasoning':
      // In a quote a tab would have another width, and so could start or end a block of code.
      return item.text ? [named('*Thought*', item), quoted(contained(item.text.replaceAll('\t', '    ')))] : [];
    case 'command':
      return [
        fenced(`$ ${item.command}\n${stripAnsi(item.output)}`, 'console'),
        item.exitCode === null ? aside(itemNote(item)) : `Exit code ${item.exitCode}`,
      ];
    case 'edit':
      return [
        ...item.changes.flatMap((change) => [
          literal(change.movedTo ? `${change.path} → ${change.movedTo}` : change.path),
          fenced(diffLines(change).join('\n'), 'diff'),
        ]),
        aside(itemNote(item)),
      ];
    case 'plan': {
      const steps = item.steps.map(({ text, status }) => `- [${status === 'completed' ? 'x' : ' '}] ${escaped(text)}`);
      return [named('*Plan*', item), contained(item.text), steps.join('\n')];
    }
    case 'tool':
      return [
        named(`Tool: ${escaped(item.name)}`, item),
        fenced(`${item.input}\n${stripAnsi(item.output)}`),
        aside(item.images && `Not exported: ${plural(item.images.length, 'image')}.`),
      ];
    case 'compaction':
      return [aside(itemNote(item))];
    case 'notice':
    case 'retry':
      return [fenced(item.text)];
    case 'unknown':
      return [named(`Item: ${escaped(item.name)}`, item), fenced(item.text)];
  }
}

function turnBlocks(turn: Turn, index: number): Blocks {
  // Any prompt but the first entered a turn that was already running, unless the file does not mark the turn.
  const opening = turn.items.find(({ type }) => type === 'user');
  return [
    `## Turn ${index + 1}${turn.status === 'completed' ? '' : ` (${turn.status})`}`,
    ...turn.items.flatMap((item) => [
      ...itemBlocks(item, item !== opening && !isInventedTurnId(turn.id)),
      aside(item.truncated && 'Cut for size; the rollout has the whole.'),
    ]),
    aside(turnNote(turn)),
    ...(turn.failure ? ['**The turn failed**', fenced(turn.failure.message)] : []),
  ];
}

export function threadMarkdown({ id, title, cwd }: ThreadSummary, turns: Turn[]): string {
  const heading = [`# ${escaped(title)}`, `Session ${id}${cwd ? `, in ${escaped(cwd)}` : ''}`];
  return `${[...heading, ...turns.flatMap(turnBlocks)].filter(Boolean).join('\n\n')}\n`;
}
