import type { Task, TurnFiles } from '../storage/fileFormats';
import type { OperationLog } from '../storage/operationFormat';
import type { Hosting, TaskPull } from '../storage/pullFormat';
import type { RecordStore } from '../storage/recordStore';
import type { SeenFiles } from '../storage/seenFormat';
import type { FormerWorktrees } from '../storage/writtenFormat';

export interface FileRecords {
  turns: RecordStore<TurnFiles>;
  tasks: RecordStore<Task>;
  operations: RecordStore<OperationLog>;
  seen: RecordStore<SeenFiles>;
  pulls: RecordStore<TaskPull>;
  hosting: RecordStore<Hosting>;
  former: RecordStore<FormerWorktrees>;
}
