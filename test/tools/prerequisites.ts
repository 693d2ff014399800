// Gets what the stages of `npm test` need and npm does not install.
import { execSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import which from 'which';
import { ensureCodeServer, ensureGh, findGh, hasChromium, hasCodeServer, NO_MICROMAMBA } from './programs';

/** Each is named for its Debian package, except code-server, which comes from conda-forge, as `gh` does where it can. */
export type Need = (typeof WITH_CODE_SERVER)[number] | 'git-lfs' | 'gh';

const WITH_CODEX = ['ca-certificates', 'git', 'procps'] as const;
const WITH_BROWSER = ['chromium', 'fonts-dejavu-core', 'fonts-liberation'] as const;
const WITH_CODE_SERVER = [...WITH_CODEX, ...WITH_BROWSER, 'code-server'] as const;

/** How to get each program without apt-get. The rest are files that any other system has in some form. */
const WITHOUT_APT: Partial<Record<Need, { name: string; onMac: string }>> = {
  git: { name: 'Git', onMac: 'xcode-select --install' },
  'git-lfs': { name: 'Git LFS', onMac: 'brew install git-lfs' },
  gh: { name: 'the GitHub CLI', onMac: 'brew install gh' },
  procps: { name: 'ps', onMac: 'export PATH="$PATH:/bin"' },
  chromium: { name: 'Chromium or Chrome', onMac: 'brew install --cask google-chrome' },
};

export interface Machine {
  platform: NodeJS.Platform;
  has(need: Need | 'apt-get' | 'micromamba'): boolean;
  /** Asked only when there is something to install, because a refused sudo is logged. */
  privilege(): 'root' | 'sudo' | 'none';
  /** The host tests will run in desktop VS Code. */
  desktop: boolean;
}

export type Plan = { commands: string[]; codeServer: boolean; gh?: true } | { refusal: string };

function needsOf(stage: string, { desktop }: Machine): readonly Need[] {
  const byStage: Record<string, readonly Need[]> = {
    unit: ['git', 'git-lfs'],
    integration: [...WITH_CODEX, 'gh'],
    webview: WITH_BROWSER,
    host: desktop ? WITH_CODEX : WITH_CODE_SERVER,
    editor: [...WITH_CODE_SERVER, 'gh'],
  };
  return byStage[stage] ?? [];
}

/** What to install for these stages. If any of it is out of reach, nothing is installed and all of it is named. */
export function planInstall(stages: string[], machine: Machine): Plan {
  const missing = [...new Set(stages.flatMap((stage) => needsOf(stage, machine)))].filter((need) => !machine.has(need));
  const gh = missing.includes('gh') && machine.has('micromamba');
  const packages = missing.filter((need) => need !== 'code-server' && !(gh && need === 'gh')).sort();
  const codeServer = missing.includes('code-server');
  const commands: string[] = [];
  const obstacles: string[] = [];

  if (packages.length > 0 && machine.has('apt-get')) {
    const privilege = machine.privilege();
    const apt = `${privilege === 'root' ? '' : 'sudo '}env DEBIAN_FRONTEND=noninteractive apt-get`;
    commands.push(`${apt} update -q`, `${apt} install -qy --no-install-recommends --no-upgrade ${packages.join(' ')}`);
    if (privilege === 'none') {
      obstacles.push(
        `The tests need ${packages.join(', ')}, which only root can install. Run this, and then the tests again:\n` +
          `  sudo apt-get update && sudo apt-get install ${packages.join(' ')}`,
      );
    }
  } else {
    for (const need of packages) {
      const program = WITHOUT_APT[need];
      if (!program || (need === 'procps' && machine.platform === 'win32')) continue;
      const how =
        machine.platform === 'darwin'
          ? `Run this, and then the tests again:\n  ${program.onMac}`
          : `Install it with this system's package manager, and run the tests again. On Fedora:\n  sudo dnf install ${need}`;
      obstacles.push(`The tests need ${program.name}, and there is no apt-get to install it with. ${how}`);
    }
  }
  if (codeServer && !machine.has('micromamba')) obstacles.push(NO_MICROMAMBA);
  return obstacles.length > 0 ? { refusal: obstacles.join('\n\n') } : { commands, codeServer, ...(gh && { gh }) };
}

const onPath = (program: string) => which.sync(program, { nothrow: true }) !== null;

function has(need: Parameters<Machine['has']>[0]): boolean {
  switch (need) {
    case 'ca-certificates':
      return fs.existsSync('/etc/ssl/certs/ca-certificates.crt');
    case 'fonts-dejavu-core':
      return fs.existsSync('/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf');
    case 'fonts-liberation':
      return fs.existsSync('/usr/share/fonts/truetype/liberation/LiberationSans-Regular.ttf');
    case 'chromium':
      return hasChromium();
    case 'code-server':
      return hasCodeServer();
    case 'gh':
      return findGh() !== null;
    case 'procps':
      return onPath('ps');
    default:
      return onPath(need);
  }
}

function privilege() {
  if (process.getuid?.() === 0) return 'root';
  return spawnSync('sudo', ['-n', 'true']).status === 0 ? 'sudo' : 'none';
}

export function installPrerequisites(stages: string[], desktop: boolean) {
  const plan = planInstall(stages, { platform: process.platform, has, privilege, desktop });
  if ('refusal' in plan) throw new Error(plan.refusal);
  if (plan.commands.length > 0) console.log('Installing the system packages that the tests need');
  for (const command of plan.commands) {
    console.log(`$ ${command}`);
    execSync(command, { stdio: 'inherit' });
  }
  if (plan.codeServer) ensureCodeServer();
  if (plan.gh) ensureGh();
}
