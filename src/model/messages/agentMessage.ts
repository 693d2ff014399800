/** The id of an agent's message starts with this, and Codex's history keeps the id. */
export const AGENT_PREFIX = 'agent:';
export const isAgentMessage = (clientId: string | null): boolean => clientId?.startsWith(AGENT_PREFIX) ?? false;
