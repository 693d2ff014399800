// Issues and pull requests that a task can start from.
import { inert } from '../../base/words/inert';
import { fenced } from '../transcript/markdownText';
import type { Hosted } from './pullRequest';

export interface Listed {
  kind: 'issue' | 'pullRequest';
  number: number;
  url: string;
  title: string;
  author: string;
}

export interface Issue extends Listed {
  body: string;
}

/** What people type or paste: "12", "#12", or a link with anything after the number. Null for anything else. */
export function referenceIn(typed: string | number): { number: number; of: Hosted | null } | null {
  const text = String(typed).trim().replace(/^<|>$/g, '');
  const link = /^(?:https?:\/\/)?(?:www\.)?([^/\s]+)\/([^/\s]+)\/([^/\s]+)\/(?:issues|pull)\/(\d{1,9})(?:[/?#]\S*)?$/i;
  const [, host = '', owner = '', name = '', number] = link.exec(text) ?? [];
  if (number) return { number: Number(number), of: { host: host.toLowerCase(), owner, name } };
  return /^#?[1-9]\d{0,8}$/.test(text) ? { number: Number(text.replace('#', '')), of: null } : null;
}

export const nameOf = ({ host, owner, name }: Hosted): string => `${host}/${owner}/${name}`;
export const isSameRepository = (a: Hosted, b: Hosted): boolean => nameOf(a).toLowerCase() === nameOf(b).toLowerCase();

/** Without the characters that a model reads and a person cannot see. */
const visible = (text: string): string => inert(text).replace(/\p{Default_Ignorable_Code_Point}/gu, '');

/** The prompt for an issue, which the user must have been shown. It starts with the title, as a thread is named by that. */
export function issuePrompt({ title, url, author, body }: Issue): string {
  const text = visible(body).trim();
  return [
    visible(title).trim(),
    `Resolve this issue, by ${author}: ${url}`,
    ...(text ? [fenced(`${text}\n`)] : []),
  ].join('\n\n');
}
