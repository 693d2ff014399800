export function plural(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

export function listOf(names: string[]): string {
  return new Intl.ListFormat('en').format(names);
}
