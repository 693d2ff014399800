import type { RewindHistory, TurnFiles, WorktreeFork } from '../storage/fileFormats';
import type { RecordStore } from '../storage/recordStore';

export interface FileRecords {
  turns: RecordStore<TurnFiles>;
  forks: RecordStore<WorktreeFork>;
  rewinds: RecordStore<RewindHistory>;
}
