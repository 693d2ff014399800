import untildify from 'untildify';
import * as vscode from 'vscode';
import { baseName } from '../../base/disk/pathKey';
import { type Projects, type SearchChoices, searchOptions } from '../../threads/threads';
import { plain } from '../ui/plainText';

type Button = vscode.QuickInputButton & { toggled: SearchChoices };

/** What narrows one search, as options for it, as words for its title, and as buttons. */
export class SearchFilters {
  /** The file that the button offers. */
  private readonly file: string | undefined;

  constructor(
    private filters: SearchChoices,
    private readonly projects: Projects,
    fileInView?: string,
  ) {
    this.filters = { ...filters, changedFile: untildify(filters.changedFile?.trim() ?? '') };
    this.file = this.filters.changedFile || fileInView;
  }

  get options(): ReturnType<typeof searchOptions> {
    return searchOptions(this.filters, this.projects);
  }

  get words(): string[] {
    const { thisProject, promptsOnly, changedFile } = this.filters;
    return [
      thisProject ? 'this project' : [],
      promptsOnly ? 'prompts only' : [],
      changedFile ? plain(`changed ${baseName(changedFile)}`) : [],
    ].flat();
  }

  get buttons(): Button[] {
    const { file, filters } = this;
    const button = (icon: string, name: string, isOn: boolean, toggled: SearchChoices): Button => ({
      iconPath: new vscode.ThemeIcon(isOn ? 'filter-filled' : icon),
      tooltip: isOn ? `Turn Off: ${name}` : name,
      toggled,
    });
    const { thisProject = false, promptsOnly = false, changedFile } = filters;
    return [
      this.projects.workspace.length > 0
        ? button('root-folder', 'This Project Only', thisProject, { thisProject: !thisProject })
        : [],
      button('account', 'Prompts Only', promptsOnly, { promptsOnly: !promptsOnly }),
      file
        ? button('diff-single', plain(`Threads That Changed ${baseName(file)}`), !!changedFile, {
            changedFile: changedFile ? '' : file,
          })
        : [],
    ].flat();
  }

  toggle(button: vscode.QuickInputButton): void {
    const toggled = this.buttons.find(({ tooltip }) => tooltip === button.tooltip)?.toggled;
    this.filters = { ...this.filters, ...toggled };
  }
}
