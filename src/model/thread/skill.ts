/** Instructions that Codex adds to a turn whose prompt mentions them. */
export interface Skill {
  name: string;
  description: string;
  /** Of its SKILL.md. */
  path: string;
}

/** Codex reads `$name` only as far as the first other character, and ignores one that two skills have. A link goes by its path. */
export function mentionOf({ name, path }: Skill, all: Skill[]): string {
  const word = name.replace(/[^\w:-]+/g, '-');
  const isPlain = word === name && !all.some((other) => other.name === name && other.path !== path);
  return isPlain ? `$${name}` : `[$${word}](${path})`;
}
