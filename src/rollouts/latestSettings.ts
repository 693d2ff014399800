import type { ThreadSettings, TokenUsage } from '../model/thread';
import type { Chain } from './chain';
import { type RolloutRecord, records } from './record';
import { NO_SETTINGS, parseSettings } from './settings';
import { parseUsage } from './tokenCount';

/** How far beyond the latest settings to look for a token count or a change of provider, which a file may never have. */
const LOOK_BACK_BYTES = 2 * 1024 * 1024;

export interface LatestSettings {
  settings: ThreadSettings;
  usage: TokenUsage | null;
}

/** A fork's header is newer than the context of any turn that it inherited. */
export function isOutdatedByHeader(record: RolloutRecord, chain: Chain): boolean {
  return record.kind === 'context' && record.start < chain.ownStart;
}

/** Reads backwards from the end; given what held at an earlier offset, only as far as that. */
export async function readLatestSettings(
  chain: Chain,
  known?: LatestSettings & { offset: number },
): Promise<LatestSettings> {
  const { cwd, modelProvider } = chain.header;
  const range = { start: known?.offset ?? 0, end: chain.end };
  let settings: ThreadSettings | null = null;
  let provider: string | null = null;
  let usage: TokenUsage | null = null;
  let floor = 0;
  for await (const record of records(chain.bytes, range, 'backward')) {
    if (record.end < floor || (settings && provider && usage)) break;
    if (record.kind === 'tokens') usage ??= parseUsage(await record.payload());
    if (record.kind !== 'settings' && (record.kind !== 'context' || settings)) continue;
    const found = parseSettings(await record.payload());
    if (!found) continue;
    // Only `thread_settings_applied` names the provider. One from before the header would be an ancestor's.
    if (!settings || record.start >= chain.ownStart) provider ??= found.modelProvider;
    if (settings) continue;
    settings = isOutdatedByHeader(record, chain) ? { ...found, cwd: cwd ?? found.cwd } : found;
    floor = record.start - LOOK_BACK_BYTES;
  }
  const before = known?.settings ?? { ...NO_SETTINGS, cwd, modelProvider };
  return {
    settings: settings
      ? { ...settings, cwd: settings.cwd ?? before.cwd, modelProvider: provider ?? before.modelProvider }
      : before,
    usage: usage ?? known?.usage ?? null,
  };
}
