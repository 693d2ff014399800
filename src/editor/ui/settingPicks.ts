import { effortsOf } from '../../model/thread/modelChoice';
import type { Threads } from '../../threads/threads';
import { chosen } from './chosen';
import { plain } from './plainText';
import { pickOne } from './quickPick';

export async function pickValue<T extends string>(
  title: string,
  options: [value: T, detail: string][],
  current: unknown,
): Promise<T> {
  const items = options.map(([value, detail]) => ({
    value,
    label: plain(value),
    detail: plain(detail),
    description: value === current ? 'current' : undefined,
  }));
  return chosen(await pickOne(items, { title, placeHolder: 'From the next turn on' })).value;
}

export async function pickModel(
  threads: Threads,
  title: string,
  now: { model?: string | null; effort?: string | null },
): Promise<{ model: string; effort?: string }> {
  const models = await threads.actions.models();
  const unlisted: [string, string][] =
    now.model && !models.some(({ model }) => model === now.model) ? [[now.model, "Not in Codex's list"]] : [];
  const model = await pickValue(
    title,
    [...unlisted, ...models.map((each): [string, string] => [each.model, each.description])],
    now.model,
  );
  const efforts = effortsOf(model, models).map((each): [string, string] => [each.effort, each.description]);
  return {
    model,
    effort: efforts.length > 0 ? await pickValue(`Effort of ${plain(model)}`, efforts, now.effort) : undefined,
  };
}
