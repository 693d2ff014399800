import * as z from 'zod/mini';
import { newsIn } from '../model/messages/dropNote';
import type { MessageContent } from '../model/messages/message';

/** The desktop app's chat page can crash on a text part with no `text_elements`. */
export function toInput({ text, images, otherInput }: MessageContent): unknown[] {
  return [
    ...(text ? [{ type: 'text', text, text_elements: [] }] : []),
    ...images.map((path) => ({ type: 'localImage', path })),
    ...otherInput,
  ];
}

export const Input = z.array(
  z.looseObject({ type: z.string(), text: z.optional(z.string()), path: z.optional(z.string()) }),
);

export function fromInput(input: z.infer<typeof Input>): MessageContent {
  const isWords = (part: (typeof input)[number]): boolean => part.type === 'text' && !newsIn(part);
  return {
    text: input.flatMap((part) => (isWords(part) ? (part.text ?? []) : [])).join('\n'),
    images: input.flatMap((part) => (part.type === 'localImage' ? (part.path ?? []) : [])),
    otherInput: input.filter((part) => !isWords(part) && part.type !== 'localImage'),
  };
}
