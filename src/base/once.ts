/** Remembers what `make` gave for each key. */
export function once<T>(make: (key: string) => T): (key: string) => T {
  const made = new Map<string, T>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as T);
}
