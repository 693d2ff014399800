import type { PanelMemory, ToHost } from './messages';

declare function acquireVsCodeApi(): { postMessage(message: ToHost): void; setState(memory: PanelMemory): void };

/** VS Code hands this out once per page. */
export const host = acquireVsCodeApi();
