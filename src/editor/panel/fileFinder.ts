import path from 'node:path';
import fuzzysort from 'fuzzysort';
import * as vscode from 'vscode';

const OFFERED = 8;
const MOST_FILES = 20_000;
const FRESH_MS = 15_000;
const SKIPPED = '**/{.git,node_modules,.venv,__pycache__,target}/**';

/** Completes `@` from the files in a thread's folder, which need not be in the workspace. */
export class FileFinder {
  private listing: { cwd: string; at: number; paths: Thenable<string[]> } | null = null;

  async find(cwd: string, query: string): Promise<string[]> {
    if (this.listing?.cwd !== cwd || Date.now() - this.listing.at > FRESH_MS) {
      const found = vscode.workspace.findFiles(
        new vscode.RelativePattern(vscode.Uri.file(cwd), '**/*'),
        SKIPPED,
        MOST_FILES,
      );
      const paths = found.then((uris) =>
        uris.map((uri) => path.relative(cwd, uri.fsPath)).sort((a, b) => a.length - b.length),
      );
      this.listing = { cwd, at: Date.now(), paths };
    }
    const paths = await this.listing.paths;
    return query ? fuzzysort.go(query, paths, { limit: OFFERED }).map(({ target }) => target) : paths.slice(0, OFFERED);
  }
}
