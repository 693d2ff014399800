import { createHash } from 'node:crypto';
import path from 'node:path';
import * as z from 'zod/mini';
import { checkoutOf } from '../../base/disk/checkout';
import { pathKey } from '../../base/disk/pathKey';
import type { ModelChoice, ProviderModel } from '../../model/thread/modelChoice';
import type { Defaults } from '../../model/thread/newThread';
import type { Skill } from '../../model/thread/skill';
import { ACCESS_MODES } from '../../model/thread/thread';
import type { Request } from './queue';

/** `notNeeded` means that the configured provider does not use an OpenAI sign-in. */
export type SignIn = 'signedIn' | 'signedOut' | 'notNeeded';

const Models = z.object({
  nextCursor: z.nullish(z.string()),
  data: z.array(
    z.object({
      model: z.string(),
      displayName: z.string(),
      description: z.string(),
      supportedReasoningEfforts: z.array(z.object({ reasoningEffort: z.string(), description: z.string() })),
    }),
  ),
});

const Config = z.object({
  config: z.object({ model: z.nullish(z.string()), model_provider: z.nullish(z.string()) }),
});

export const Projects = z.nullish(z.record(z.string(), z.object({ trust_level: z.nullish(z.string()) })));

/** Codex goes by the folder itself, and then by its repository's main checkout. No other folder above counts. */
export async function trustIn(projects: z.infer<typeof Projects>, cwd: string): Promise<string | null> {
  const levels = new Map(Object.entries(projects ?? {}).map(([folder, each]) => [pathKey(folder), each.trust_level]));
  const checkout = await checkoutOf(cwd).catch(() => null);
  const folders = [cwd, ...(checkout ? [checkout.root, path.dirname(checkout.repository)] : [])];
  return folders.map((folder) => levels.get(pathKey(folder))).find(Boolean) ?? null;
}

/** The schema is empty so that we learn only whether there is an account, and keep none of its details. */
const Account = z.object({ account: z.nullish(z.object({})), requiresOpenaiAuth: z.boolean() });

export async function listModels(request: Request, cursor?: string): Promise<ModelChoice[]> {
  const { data, nextCursor } = await request('model/list', { cursor }, Models);
  const models = data.map(({ model, displayName, description, supportedReasoningEfforts }) => ({
    model,
    name: displayName,
    description,
    efforts: supportedReasoningEfforts.map(({ reasoningEffort, description }) => ({
      effort: reasoningEffort,
      description,
    })),
  }));
  return nextCursor && nextCursor !== cursor ? [...models, ...(await listModels(request, nextCursor))] : models;
}

/** What a new thread in that folder would run with. */
export async function configuredModel(request: Request, cwd: string | null): Promise<ProviderModel> {
  const { config } = await request('config/read', { cwd }, Config);
  return { provider: config.model_provider ?? 'openai', model: config.model ?? (await listModels(request))[0]?.model };
}

const Configured = z.object({
  config: z.object({
    model: z.nullish(z.string()),
    model_reasoning_effort: z.nullish(z.string()),
    sandbox_mode: z.nullish(z.enum(ACCESS_MODES)),
    default_permissions: z.nullish(z.unknown()),
    profile: z.nullish(z.unknown()),
    projects: Projects,
  }),
});

/** What the config gives a new thread in that folder. The access is left out where a profile decides it. */
export async function configuredChoices(request: Request, cwd: string): Promise<Defaults> {
  const { config } = await request('config/read', { cwd }, Configured);
  const trust = await trustIn(config.projects, cwd);
  const access = config.sandbox_mode ?? (trust === 'trusted' ? 'workspace-write' : 'read-only');
  const isProfile = config.default_permissions || config.profile;
  return {
    model: config.model ?? (await listModels(request))[0]?.model,
    effort: config.model_reasoning_effort ?? undefined,
    access: isProfile ? undefined : access,
    ...(!isProfile && !config.sandbox_mode && !trust && { taskAccess: 'workspace-write' }),
  };
}

const Skills = z.object({
  data: z.array(
    z.object({
      skills: z.array(z.object({ name: z.string(), description: z.string(), path: z.string(), enabled: z.boolean() })),
    }),
  ),
});

/** Without `forceReload`, Codex misses a skill that was written since it last looked. */
export async function listSkills(request: Request, cwd: string): Promise<Skill[]> {
  const { data } = await request('skills/list', { cwds: [cwd], forceReload: true }, Skills);
  return data.flatMap(({ skills }) => skills.flatMap(({ enabled, ...skill }) => (enabled ? skill : [])));
}

export async function readSignIn(request: Request): Promise<SignIn> {
  const { account, requiresOpenaiAuth } = await request('account/read', { refreshToken: false }, Account);
  return account ? 'signedIn' : requiresOpenaiAuth ? 'signedOut' : 'notNeeded';
}

/** Whose sign-in a server has. `marks` are hashes that tell ChatGPT accounts apart, or null where Codex gave nothing. */
export interface Identity {
  type: 'chatgpt' | 'key' | 'signedOut' | 'notNeeded';
  marks: (string | null)[];
}

/** Codex may learn an account's workspace over the network, so a mark that one side lacks proves nothing. */
export function isSameIdentity(a: Identity, b: Identity): boolean {
  return a.type === b.type && a.marks.every((mark, at) => !mark || !b.marks[at] || mark === b.marks[at]);
}

const name = z.nullish(z.string());
const Owner = z.object({
  account: z.nullish(z.object({ type: z.string(), email: name, workspaceName: name })),
  userId: name,
  workspaceRouting: z.nullish(z.object({ chatgptAccountId: name })),
  requiresOpenaiAuth: z.boolean(),
});

export async function readIdentity(request: Request): Promise<Identity> {
  const owner = await request('account/read', { refreshToken: false }, Owner);
  const details = [
    owner.userId,
    owner.account?.email,
    owner.account?.workspaceName,
    owner.workspaceRouting?.chatgptAccountId,
  ];
  const marks = details.map((detail) => (detail ? createHash('sha256').update(detail).digest('hex') : null));
  if (owner.account) return { type: owner.account.type === 'chatgpt' ? 'chatgpt' : 'key', marks };
  return { type: owner.requiresOpenaiAuth ? 'signedOut' : 'notNeeded', marks };
}

/** Codex 0.177 answers `ready`, `notConfigured` or `updateRequired`. */
export async function readWindowsSandbox(request: Request): Promise<string> {
  return (await request('windowsSandbox/readiness', undefined, z.object({ status: z.string() }))).status;
}

const Trust = z.object({
  config: z.object({
    sandbox_mode: z.nullish(z.string()),
    projects: Projects,
  }),
  layers: z.nullish(z.array(z.object({ disabledReason: z.nullish(z.string()) }))),
});

/** What follows from Codex not trusting the folder, which it says in no notification. `readOnly`: a thread there is so. */
export async function readDistrust(request: Request, cwd: string, readOnly: boolean): Promise<string | null> {
  const { config, layers } = await request('config/read', { cwd, includeLayers: true }, Trust);
  const ignored = layers?.find(({ disabledReason }) => disabledReason)?.disabledReason;
  const effects = [
    readOnly &&
      !config.sandbox_mode &&
      (await trustIn(config.projects, cwd)) !== 'trusted' &&
      'starts its threads read-only',
    ignored && 'ignores its .codex folder',
  ].filter(Boolean);
  const remedy = ignored ?? 'Change the access of this thread, or trust the project by running "codex" in it.';
  return effects.length > 0 ? `Codex does not trust this project, so it ${effects.join(' and ')}. ${remedy}` : null;
}

const McpServers = z.object({
  nextCursor: z.nullish(z.string()),
  data: z.array(
    z.object({
      name: z.string(),
      authStatus: z.string(),
      tools: z.record(z.string(), z.unknown()),
      toolsError: z.nullish(z.string()),
    }),
  ),
});

/** Codex starts each server in order to answer. */
export async function listMcpServers(request: Request, cursor?: string): Promise<z.infer<typeof McpServers>['data']> {
  const { data, nextCursor } = await request(
    'mcpServerStatus/list',
    { cursor, detail: 'toolsAndAuthOnly' },
    McpServers,
  );
  return nextCursor && nextCursor !== cursor ? [...data, ...(await listMcpServers(request, nextCursor))] : data;
}
