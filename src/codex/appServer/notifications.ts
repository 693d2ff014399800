import { randomUUID } from 'node:crypto';
import * as z from 'zod/mini';
import { classifyFailure, type Failure } from '../../model/thread/failure';
import type { Goal } from '../../model/thread/goal';
import type { ThreadSettings, TokenUsage } from '../../model/thread/thread';
import type { Item } from '../../model/transcript/item';
import type { TranscriptEvent } from '../../model/transcript/transcript';
import { toItem, WireItem } from './items';
import { toSettings, WireSettings } from './settings';
import { toWarning, type Warning } from './warnings';

/** What a notification means for the thread that it names. */
export type ThreadEvent =
  | Exclude<TranscriptEvent, { type: 'delta' | 'item' | 'turnStarted' }>
  /** `startedAt` comes with an item's first event, by Codex's clock. */
  | (Extract<TranscriptEvent, { type: 'item' }> & { startedAt?: number | null })
  /** `rootTurnId` is the turn on whose behalf it runs. */
  | (Extract<TranscriptEvent, { type: 'turnStarted' }> & { rootTurnId?: string | null })
  | (Extract<TranscriptEvent, { type: 'delta' }> & { of: 'agent' | 'reasoning' | 'plan' | 'command' })
  /** The turn is about to fail. This comes a few milliseconds before Codex starts the next queued message. */
  | { type: 'failing'; failure: Failure }
  | { type: 'usage'; usage: TokenUsage }
  | { type: 'settings'; settings: ThreadSettings }
  | { type: 'activity'; active: boolean }
  | { type: 'requestResolved'; requestId: string }
  | { type: 'queueChanged' }
  | { type: 'reverted' }
  /** `failure` says why it did not start. */
  | { type: 'mcpServerStarted'; failure: string | null }
  | { type: 'goal'; goal: Goal | null }
  | { type: 'reviewStarted'; turnId: string }
  | Warning
  | { type: 'unloaded' };

const time = z.nullish(z.number());
const TurnError = z.object({
  message: z.string(),
  codexErrorInfo: z.optional(z.unknown()),
  additionalDetails: z.nullish(z.string()),
});
const OfTurn = z.object({
  turn: z.object({
    id: z.string(),
    rootTurnId: z.nullish(z.string()),
    status: z.string(),
    error: z.nullish(TurnError),
    startedAt: time,
    completedAt: time,
  }),
});
const OfItem = z.object({ turnId: z.string(), item: WireItem, startedAtMs: time });
const Delta = z.object({ turnId: z.string(), itemId: z.string(), delta: z.string() });
const SummaryPart = z.object({ turnId: z.string(), itemId: z.string(), summaryIndex: z.number() });
const OfError = z.object({ turnId: z.string(), error: TurnError, willRetry: z.boolean() });
const Plan = z.object({
  turnId: z.string(),
  explanation: z.nullish(z.string()),
  plan: z.array(
    z.object({ step: z.string(), status: z.catch(z.enum(['pending', 'inProgress', 'completed']), 'pending') }),
  ),
});
const Tokens = z.object({ totalTokens: z.number() });
const Usage = z.object({
  tokenUsage: z.object({ total: Tokens, last: Tokens, modelContextWindow: z.nullish(z.number()) }),
});
const Status = z.object({ status: z.object({ type: z.string() }) });
const Resolved = z.object({ requestId: z.union([z.string(), z.number()]) });
const McpServer = z.object({ name: z.string(), error: z.nullish(z.string()) });
const Settings = z.object({ threadSettings: WireSettings });
export const WireGoal = z.object({ goal: z.nullish(z.object({ objective: z.string(), status: z.string() })) });

/** Every signed-in thread has this MCP server, which is remote. */
const BUILT_IN_APPS = 'codex_apps';

export const DELTAS: Record<string, 'agent' | 'reasoning' | 'plan' | 'command' | undefined> = {
  'item/agentMessage/delta': 'agent',
  'item/reasoning/summaryTextDelta': 'reasoning',
  'item/reasoning/textDelta': 'reasoning',
  'item/plan/delta': 'plan',
  'item/commandExecution/outputDelta': 'command',
};

function toFailure(error: z.infer<typeof TurnError>, resetsAt: number | null): Failure {
  const failure = classifyFailure(error.message, error.codexErrorInfo);
  return failure.cause === 'usageLimit' ? { ...failure, resetsAt } : failure;
}

function milliseconds(seconds: number | null | undefined): number {
  return seconds ? seconds * 1000 : Date.now();
}

/** Returns null for a notification that we do not use, and throws when one that we do use is malformed. */
export function toThreadEvent(method: string, params: unknown, resetsAt: number | null): ThreadEvent | null {
  const of = DELTAS[method];
  if (of) {
    const { turnId, itemId, delta } = Delta.parse(params);
    return { type: 'delta', turnId, itemId, text: delta, of };
  }
  switch (method) {
    case 'turn/started': {
      const { turn } = OfTurn.parse(params);
      return { type: 'turnStarted', turnId: turn.id, at: milliseconds(turn.startedAt), rootTurnId: turn.rootTurnId };
    }
    case 'turn/completed': {
      const { turn } = OfTurn.parse(params);
      const status = turn.status === 'failed' || turn.status === 'interrupted' ? turn.status : 'completed';
      const failure = turn.error ? toFailure(turn.error, resetsAt) : undefined;
      return { type: 'turnEnded', turnId: turn.id, status, failure, at: milliseconds(turn.completedAt) };
    }
    case 'item/started':
    case 'item/completed': {
      const { turnId, item: wire, startedAtMs } = OfItem.parse(params);
      if (wire.type === 'enteredReviewMode') return { type: 'reviewStarted', turnId };
      const item = toItem(wire, method === 'item/completed');
      return item && { type: 'item', turnId, item, startedAt: startedAtMs };
    }
    case 'item/reasoning/summaryPartAdded': {
      const { turnId, itemId, summaryIndex } = SummaryPart.parse(params);
      return summaryIndex > 0 ? { type: 'delta', turnId, itemId, text: '\n\n', of: 'reasoning' } : null;
    }
    case 'turn/plan/updated': {
      const { turnId, explanation, plan } = Plan.parse(params);
      const steps = plan.map(({ step, status }) => ({ text: step, status }));
      return {
        type: 'item',
        turnId,
        item: { type: 'plan', id: 'plan', status: 'completed', text: explanation ?? '', steps },
      };
    }
    case 'error': {
      const { turnId, error, willRetry } = OfError.parse(params);
      if (!willRetry) return { type: 'failing', failure: toFailure(error, resetsAt) };
      const text = [error.message, error.additionalDetails].filter(Boolean).join(': ');
      const item: Item = { type: 'retry', id: randomUUID(), status: 'completed', text };
      return { type: 'item', turnId, item };
    }
    case 'thread/tokenUsage/updated': {
      const { total, last, modelContextWindow } = Usage.parse(params).tokenUsage;
      const usage = {
        total: total.totalTokens,
        inContext: last.totalTokens,
        contextWindow: modelContextWindow ?? null,
      };
      return { type: 'usage', usage };
    }
    case 'thread/settings/updated':
      return { type: 'settings', settings: toSettings(Settings.parse(params).threadSettings) };
    case 'thread/status/changed': {
      const { type } = Status.parse(params).status;
      return type === 'notLoaded' ? { type: 'unloaded' } : { type: 'activity', active: type === 'active' };
    }
    case 'serverRequest/resolved':
      return { type: 'requestResolved', requestId: String(Resolved.parse(params).requestId) };
    case 'thread/queue/changed':
      return { type: 'queueChanged' };
    case 'thread/reverted':
      return { type: 'reverted' };
    case 'mcpServer/startupStatus/updated': {
      const { name, error = null } = McpServer.parse(params);
      if (name !== BUILT_IN_APPS) return { type: 'mcpServerStarted', failure: error };
      return error ? { type: 'warning', text: error } : null;
    }
    case 'thread/goal/updated':
    case 'thread/goal/cleared':
      return { type: 'goal', goal: WireGoal.parse(params).goal ?? null };
    case 'thread/closed':
    case 'thread/archived':
      return { type: 'unloaded' };
    default:
      return toWarning(method, params) ?? null;
  }
}
