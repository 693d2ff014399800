// A task's app: the server that runs in its worktree, whoever started it.
import { isActive, type JobView } from './job';

export interface Server {
  port: number;
  /** `app` is Run App. */
  startedBy: 'app' | 'turn' | 'action' | 'terminal' | 'setup' | 'cleanup' | 'commit';
}

export type AppState = ({ type: 'listening' } & Server) | { type: 'starting' } | { type: 'ended' };

export interface AppView {
  state: AppState;
  /** The run of Run App that the state is about. */
  job: JobView | null;
}

/** Null when there is nothing to say. An app that ended by itself stays in sight, with its output. */
export function appViewOf(server: Server | null, job: JobView | null): AppView | null {
  if (server) return { state: { type: 'listening', ...server }, job: server.startedBy === 'app' ? job : null };
  if (!job || job.stage.type === 'cancelled') return null;
  return { state: { type: isActive(job) ? 'starting' : 'ended' }, job };
}

export function appWords(state: AppState): string {
  return state.type === 'listening' ? `App on :${state.port}` : `App ${state.type}`;
}

export const urlOf = ({ port }: Pick<Server, 'port'>): string => `http://localhost:${port}/`;
