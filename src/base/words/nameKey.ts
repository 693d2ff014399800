/** Returns a key that is the same for names that differ only in case, outer spaces or Unicode form. */
export function nameKey(name: string): string {
  return name.trim().normalize().toLowerCase();
}
