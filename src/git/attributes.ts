import { fieldList, fields, type Git, type GitCall } from './git';

/** A path as Git reads one in double quotes. */
export const quotedPath = (name: string): string => `"${name.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** By path, those of these attributes that the checkout specifies. A value can be `set` or `unset`. */
export async function attributesOf(
  git: Git,
  call: GitCall,
  attributes: string[],
  names: string[],
): Promise<Map<string, Record<string, string>>> {
  const found = new Map<string, Record<string, string>>();
  if (names.length === 0) return found;
  const output = fields(
    await git.bytes(['check-attr', '-z', '--stdin', ...attributes], { ...call, input: fieldList(names) }),
  );
  for (let at = 0; at < output.length; at += 3) {
    const [name = '', attribute = '', value = ''] = output.slice(at, at + 3);
    if (value !== 'unspecified') found.set(name, { ...found.get(name), [attribute]: value });
  }
  return found;
}
