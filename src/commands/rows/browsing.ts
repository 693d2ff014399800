// Opening threads and the other screens. Only the editor has these.
import * as z from 'zod/mini';
import { internal, OfThread, text, texts, threadId } from '../fields';
import { row } from '../row';
import { FILTERS } from './reading';

const SHOWS = { effect: 'reads', untrusted: true, input: {} } as const;
const SHOWS_THREAD = { ...SHOWS, input: { threadId } } as const;

export const BROWSING = {
  open: row({
    ...SHOWS,
    title: 'Open Thread',
    inPages: true,
    summary: "Opens the thread's panel, at that turn if one is given.",
    input: { threadId, turnId: text, preview: internal(z.boolean()) },
  }),
  openInSideBar: row({
    ...SHOWS_THREAD,
    title: 'Show Thread in Side Bar',
    icon: 'layout-sidebar-right',
    inPages: true,
    summary: 'Shows the thread in the side view.',
  }),
  openInTab: row({
    ...SHOWS_THREAD,
    title: 'Show Thread in a Tab',
    icon: 'go-to-file',
    inPages: true,
    summary: 'Shows the thread in a tab.',
  }),
  switchThread: row({
    ...SHOWS,
    title: 'Switch Thread in Side Bar…',
    inPages: true,
    summary: 'Asks which thread the side view is to show.',
  }),
  showDetails: row({ ...SHOWS_THREAD, title: 'Show Thread Details', summary: "Shows the thread's settings and ids." }),
  goTo: row({ ...SHOWS, title: 'Go to Thread…', icon: 'go-to-file', summary: 'Asks for a thread, and opens it.' }),
  openById: row({
    ...SHOWS,
    title: 'Open by ID or Name…',
    summary: 'Opens the thread that has this id, an id that starts with these 8 or more characters, or this name.',
    input: { query: z.string() },
    output: OfThread,
  }),
  next: row({
    ...SHOWS,
    title: 'Go to Next Thread That Needs Me',
    icon: 'bell',
    summary: 'Opens the next thread that needs you, if there is one.',
    output: z.nullable(OfThread),
  }),
  markRead: row({
    ...SHOWS_THREAD,
    title: 'Mark as Read',
    palette: 'unarchived',
    inPages: true,
    summary: "Clears the thread's unread mark, and dismisses its failure or its waiting plan.",
  }),
  search: row({
    ...SHOWS,
    title: 'Search Threads…',
    icon: 'search',
    summary: 'Opens the search box with these filters.',
    input: FILTERS,
  }),
  searchChanges: row({
    ...SHOWS,
    title: 'Find Threads That Changed This File…',
    summary: 'Opens the search box for the first of the `files`, or else for the file last used.',
    input: { files: texts },
  }),
  findInThread: row({
    ...SHOWS_THREAD,
    title: 'Find in Thread…',
    icon: 'search',
    inPages: true,
    summary: 'Opens the search box for one thread.',
  }),
  copySessionId: row({
    ...SHOWS_THREAD,
    title: 'Copy Session ID',
    icon: 'copy',
    inPages: true,
    summary: 'Puts the session id on the clipboard, and returns it.',
    output: z.string(),
  }),
  board: row({
    ...SHOWS,
    title: 'Open Board',
    icon: 'project',
    summary: "Opens the board. With a thread, it also draws that thread's family.",
    input: { threadId: text },
  }),
  forkGraph: row({
    ...SHOWS_THREAD,
    title: 'Show Fork Graph',
    inPages: true,
    summary: "Draws the thread's family on the board.",
  }),
  refresh: row({ ...SHOWS, title: 'Refresh Threads', icon: 'refresh', summary: 'Reads the list of threads afresh.' }),
  showLog: row({ ...SHOWS, title: 'Show Log', summary: "Shows the extension's log." }),
  showKeeperLog: row({ ...SHOWS, title: 'Show Keeper Log', summary: "Shows the log of this workspace's keeper." }),
};
