import { baseName } from '../../base/disk/pathKey';
import { plural } from '../../base/words/plural';
import type { Item } from './item';
import type { Turn } from './transcript';

/** What a running turn is doing now, in a few words. With no item under way, it is waiting for the model. */
export function activityOf({ items }: Turn): string {
  const item = items.findLast(({ status }) => status === 'running');
  return (item && wordsFor(item)) || 'thinking';
}

function wordsFor(item: Item): string | undefined {
  switch (item.type) {
    case 'command':
      return item.command.trimStart().slice(0, 200).split('\n', 1)[0];
    case 'edit': {
      const [only, other] = item.changes;
      return `editing ${only && !other ? baseName(only.path) : plural(item.changes.length, 'file')}`;
    }
    case 'tool':
      return item.name;
    case 'agent':
      return 'answering';
    case 'plan':
      return 'planning';
    case 'compaction':
      return 'compacting';
    default:
      return undefined;
  }
}
