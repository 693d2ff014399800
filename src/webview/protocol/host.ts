import type { PageMemory, ToHost } from './messages';

declare function acquireVsCodeApi(): {
  postMessage(message: ToHost): void;
  getState(): PageMemory | undefined;
  setState(memory: PageMemory): void;
};

/** VS Code hands this out once per page. */
export const host = acquireVsCodeApi();
