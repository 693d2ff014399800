// The keeper: threads/ with no editor, and the parent of the server that its workspace's windows use.
import path from 'node:path';
import { messageOf } from '../base/log';
import { Signal } from '../base/signal';
import { Lifecycle } from '../threads/lifecycle';
import { type KeeperOrders, keeperLogFile } from '../threads/live/keepers/keepers';
import { RecordedSettings } from '../threads/tasks/recordedSettings';
import { wire } from '../threads/wiring';
import { runErrand } from './errands';
import { Host } from './host';
import { whenNeedless } from './lifetime';
import { fileLog } from './log';

const CLOSING_MS = 15_000;

/** An empty line tells the window that the server is on record. Any other says why it is not. */
function tellWindow(line: string): void {
  if (process.connected) process.send?.(line, () => {});
}

async function keep(orders: KeeperOrders): Promise<void> {
  const log = fileLog(keeperLogFile(orders.storage, orders.workspace));
  const report = (error: unknown): void => log.warn(error instanceof Error ? String(error.stack) : String(error));
  Signal.report = report;
  // To exit would end every turn.
  process.on('uncaughtException', report);
  const host: Host = new Host(
    orders,
    () => parts,
    (request) => runErrand(parts, request),
  );
  const parts = wire({
    ...orders,
    ...new RecordedSettings({ ...orders, warn: log.warn }).source(),
    role: host,
    env: process.env,
    ripgrep: null,
    keeperProgram: () => null,
    commandLine: path.join(path.dirname(process.argv[1] ?? ''), 'cli.js'),
    trusted: () => true,
    startsDaemon: () => false,
    usesDesktopSocket: () => false,
    log,
    warn: log.warn,
  });
  parts.sessions.onDidChange.on(() => host.noticeCommand());
  parts.sessions.onEvent.on(
    ({ event }) => event.type === 'item' && event.item.type === 'command' && host.noticeCommand(),
  );
  const lifecycle = new Lifecycle(parts);
  // These listeners are never removed. Without them, execa's own would raise the signal again while Git runs, and cut
  // the shutdown short.
  const signalled = new Promise<string>((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  let exiting: Promise<void> | undefined;
  async function close(reason: string): Promise<void> {
    log.info(`The keeper exits: ${reason}.`);
    host.beginExit();
    setTimeout(() => process.exit(1), CLOSING_MS);
    await lifecycle.dispose().finally(() => host.dispose());
    process.exit(0);
  }
  const exit = (reason: string): Promise<void> => (exiting ??= close(reason));
  try {
    log.info(`Keeper ${orders.clientVersion} starts for ${orders.workspace || 'windows with no folder'}.`);
    await parts.own.get();
    lifecycle.wake();
    tellWindow('');
  } catch (error) {
    log.warn(messageOf(error));
    tellWindow(messageOf(error));
    return exit('it could not start');
  }
  void whenNeedless(parts, host, exit);
  await exit(await signalled);
}

process.once('message', (orders: KeeperOrders) => void keep(orders));
