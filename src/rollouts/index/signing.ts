import { itemText } from '../../model/transcript/item';
import { isMarkdown, readings } from '../../model/transcript/phrase';
import { parseObjective } from '../format/items';
import { STRING_LIMIT } from '../format/longLine';
import { records } from '../format/record';
import type { Chain } from '../history/chain';
import { type TurnSpan, writtenTurns } from '../history/outline';
import { wholeItems } from '../history/turnReader';
import { type Signature, SignatureBuilder } from './signature';

/** A signature takes at most this share of the space that its lines take on disk. */
const SHARE = 1 / 12;
/** Parsing a longer answer would hold up the editor. */
const MAX_MARKDOWN = 60_000;

/**
 * Signs all that a search could find in the turns that have lines past `from`, including turns that were rolled back.
 * Gives null if some of it is too large to read in the background, or belongs to a turn in an earlier file.
 */
export async function sign(chain: Chain, from: number, bytesOnDisk: number): Promise<Signature | null> {
  const { bytes, start, end } = chain;
  const goals: string[] = [];
  const unplaced = new Set<string>();
  for await (const record of records(bytes, { start: Math.max(start, from), end }, 'forward')) {
    const isText = record.kind !== 'other' && record.kind !== 'user' && record.kind !== 'compacted';
    if (isText && record.end - record.start > STRING_LIMIT) return null;
    if (record.turnId && (record.kind === 'item' || record.kind === 'commandEnd')) unplaced.add(record.turnId);
    if (record.kind === 'goal') goals.push(parseObjective(await record.payload()));
  }
  const spans: TurnSpan[] = [];
  for await (const span of writtenTurns(chain)) {
    unplaced.delete(span.linesId);
    if ([span, ...span.late].some((range) => range.end > from)) spans.push(span);
  }
  if (unplaced.size > 0 && chain.header.base) return null;
  const read = end - Math.min(from, spans.at(-1)?.start ?? from);
  const builder = new SignatureBuilder((SHARE * bytesOnDisk * read) / Math.max(1, end));
  for (const goal of goals) await builder.add(goal);
  for (const span of spans) {
    for await (const item of wholeItems(bytes, span)) {
      if (isMarkdown(item) && itemText(item).length > MAX_MARKDOWN) return null;
      for (const text of readings(item)) await builder.add(text);
    }
  }
  return builder.finish();
}
