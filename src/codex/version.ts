export const OLDEST_VERSION = '0.149.0';
export const TESTED_VERSIONS = ['0.149.0', '0.177.3'];
export const HOW_TO_UPDATE = 'Run "Codex Threads: Install or Update Codex" from the command palette.';

export function versionIn(text: string): string | null {
  return /\d+\.\d+\.\d+/.exec(text)?.[0] ?? null;
}

/** Codex built from source calls itself 0.0.0. */
export function isTooOld(version: string): boolean {
  return isBefore(version, OLDEST_VERSION);
}

/** Codex 0.149 keeps an idle thread for a minute whatever it is told, and 0.177 does not. */
export function mayIgnoreUnloadDelay(version: string): boolean {
  return isBefore(version, '0.177.0');
}

function isBefore(version: string, other: string): boolean {
  // The first `localeCompare` of a process takes 8 ms.
  const padded = (text: string): string => text.replace(/\d+/g, (digits) => digits.padStart(9, '0'));
  return version !== '0.0.0' && padded(version) < padded(other);
}

export function tooOld(version: string): Error {
  return new Error(
    `Codex ${version} is too old to act on threads; ${OLDEST_VERSION} or newer is needed. ${HOW_TO_UPDATE}`,
  );
}
