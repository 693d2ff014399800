// Git repositories for tests, made with no user name and none of this machine's Git settings.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export type Files = Record<string, string | Buffer | null>;
export type Repository = ReturnType<typeof repositoryAt>;

export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

export function repositoryAt(root: string) {
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: root, env: GIT_ENV, stdio: 'pipe', encoding: 'utf8' }).replace(/\n$/, '');
  /** Null deletes. */
  const write = (files: Files) => {
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(root, name);
      if (content === null) fs.rmSync(file, { recursive: true });
      else {
        fs.mkdirSync(path.dirname(file), { recursive: true });
        fs.writeFileSync(file, content);
      }
    }
  };
  /** Every file below a folder, as `latin1` text, marked when it is a link or can be run. */
  const files = (folder = ''): Record<string, string> =>
    Object.assign(
      {},
      ...fs.readdirSync(path.join(root, folder), { withFileTypes: true }).map((entry) => {
        const name = path.posix.join(folder, entry.name);
        const file = path.join(root, name);
        if (name === '.git') return {};
        if (entry.isDirectory()) return files(name);
        if (entry.isSymbolicLink()) return { [name]: `-> ${fs.readlinkSync(file)}` };
        return { [name]: (fs.statSync(file).mode & 0o100 ? '(x) ' : '') + fs.readFileSync(file, 'latin1') };
      }),
    );
  return {
    root,
    git,
    write,
    files,
    commit(changes: Files = {}) {
      write(changes);
      git('add', '--all');
      git('-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', 'commit', '--quiet', '--message', 'Work');
    },
  };
}

export function newRepository(root: string, committed?: Files) {
  fs.mkdirSync(root, { recursive: true });
  const repository = repositoryAt(root);
  repository.git('init', '--quiet', '--initial-branch=main');
  if (committed) repository.commit(committed);
  return repository;
}
