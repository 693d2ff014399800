import * as vscode from 'vscode';
import type { Branch } from '../../model/tree/threadTree';
import { withTilde } from '../settings';
import { plain } from '../ui/plainText';
import { type ThreadLook, threadIcon } from './threadLook';

/** A row is cut at its end, so a longer title would push the state out of sight. */
const TITLE_CHARACTERS = 40;
/** What a title and a pressing state share in a sidebar of the default width, and the least that the title keeps. */
const ROW_CHARACTERS = 28;
const LEAST_TITLE = 14;
/** A selected row shows its buttons, which take this much of the room. Its whole title is on its tab. */
const BUTTON_CHARACTERS = { busy: 12, idle: 8 };

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

type Of<Type extends Branch['type']> = Extract<Branch, { type: Type }>;

export function groupItem({ id, label, count, icon = 'history' }: Of<'group'>): vscode.TreeItem {
  return { id, label, description: String(count), iconPath: new vscode.ThemeIcon(icon), collapsibleState: Collapsed };
}

export function projectItem({ id, project, count }: Of<'project'>): vscode.TreeItem {
  const { name, folder, inWorkspace } = project;
  const place = folder ? plain(withTilde(folder)) : '';
  return {
    id,
    label: plain(name),
    description: inWorkspace ? String(count || 'no threads yet') : [count, place].filter(Boolean).join(' · '),
    tooltip: place,
    iconPath: new vscode.ThemeIcon(inWorkspace ? 'root-folder' : 'repo'),
    contextValue: folder ? 'project' : undefined,
    collapsibleState: inWorkspace ? Expanded : Collapsed,
  };
}

export function threadItem(
  { id, thread, hasForks, hasFolded }: Of<'thread'>,
  look: ThreadLook,
  forkTurn: number | null,
  isSelected: boolean,
): vscode.TreeItem {
  const description = [...look.words, forkTurn && `after turn ${forkTurn}`].filter(Boolean).join(' · ');
  const title = plain(thread.title, TITLE_CHARACTERS);
  // Attempts that passed stand side by side, and need the room to tell their titles apart.
  const brief = description.replace(/^check passed/, 'passed');
  const [state = ''] = brief.split(' · ');
  const buttons = isSelected ? BUTTON_CHARACTERS[look.flags.includes('busy') ? 'busy' : 'idle'] : 0;
  const room = Math.max(isSelected ? LEAST_TITLE / 2 : LEAST_TITLE, ROW_CHARACTERS - state.length - buttons);
  return {
    id,
    label: look.isPressing ? plain(thread.title, room) : title,
    description: brief,
    accessibilityInformation: { label: [title, description].filter(Boolean).join(', ') },
    iconPath: threadIcon(look),
    contextValue: ['thread', ...look.flags, ...(hasForks ? ['kin'] : [])].join(' '),
    command: openCommand(thread.id),
    collapsibleState: hasForks ? Expanded : hasFolded ? Collapsed : None,
  };
}

export function openCommand(threadId: string): vscode.Command {
  return { command: 'codexThreads.open', title: 'Open', arguments: [{ threadId, via: 'tree', preview: true }] };
}

/** Has a screen reader say a row's label and description. Left alone, it says the tooltip. */
export function spoken(item: vscode.TreeItem): vscode.TreeItem {
  return { accessibilityInformation: { label: [item.label, item.description].filter(Boolean).join(', ') }, ...item };
}

export function attemptsItem({ id, threadIds }: Of<'attempts'>): vscode.TreeItem {
  return {
    id,
    label: `${threadIds.length} attempts`,
    tooltip: 'Started together. Click to compare them.',
    iconPath: new vscode.ThemeIcon('type-hierarchy-sub'),
    command: { command: 'codexThreads.compare', title: 'Compare', arguments: [{ threadIds, via: 'tree' }] },
    collapsibleState: Expanded,
  };
}
