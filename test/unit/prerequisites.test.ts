import { expect, test } from 'vitest';
import { type Machine, planInstall } from '../tools/prerequisites';

const ALL = ['lint', 'types', 'unit', 'integration', 'webview', 'host', 'editor'];
const NOTHING = { commands: [], codeServer: false };

const machine = (present: string[], rest: Partial<Machine> = {}): Machine => ({
  platform: 'linux',
  desktop: false,
  privilege: () => 'root',
  has: (need) => present.includes(need),
  ...rest,
});
const bareDebian = (rest: Partial<Machine> = {}) => machine(['apt-get', 'micromamba'], rest);
const mac = (...present: string[]) =>
  machine(['gh', 'git', 'git-lfs', 'procps', ...present], {
    platform: 'darwin',
    desktop: true,
    privilege: () => 'none',
  });

test.for([
  [
    ALL,
    'ca-certificates chromium fonts-dejavu-core fonts-liberation git git-lfs procps',
    { codeServer: true, gh: true },
  ],
  [['unit'], 'git git-lfs', {}],
  [['integration'], 'ca-certificates git procps', { gh: true }],
  [['webview'], 'chromium fonts-dejavu-core fonts-liberation', {}],
  [['host'], 'ca-certificates chromium fonts-dejavu-core fonts-liberation git procps', { codeServer: true }],
] as const)('a bare Debian gets only what the stages %j need', ([stages, packages, fromConda]) => {
  expect(planInstall([...stages], bareDebian())).toEqual({
    commands: [
      'env DEBIAN_FRONTEND=noninteractive apt-get update -q',
      `env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends --no-upgrade ${packages}`,
    ],
    codeServer: false,
    ...fromConda,
  });
});

test('with nothing missing, nothing is installed and sudo is not tried', () => {
  const privilege = () => expect.unreachable();
  expect(planInstall(ALL, machine([], { has: () => true, privilege }))).toEqual(NOTHING);
  expect(planInstall(['lint', 'types'], bareDebian({ privilege }))).toEqual(NOTHING);
});

test('someone other than root installs through sudo', () => {
  expect(planInstall(['unit'], bareDebian({ privilege: () => 'sudo' }))).toMatchObject({
    commands: [expect.stringMatching(/^sudo .* update/), expect.stringMatching(/^sudo .* install .* git git-lfs$/)],
  });
});

test('without root or sudo the run stops with the command to run', () => {
  expect(planInstall(['integration'], machine(['apt-get', 'git'], { privilege: () => 'none' }))).toEqual({
    refusal: expect.stringMatching(/\n {2}sudo apt-get update && sudo apt-get install ca-certificates gh procps$/),
  });
});

test('a Mac with Chrome needs no package, and code-server only for the editor tests', () => {
  expect(planInstall(ALL.slice(0, -1), mac('chromium'))).toEqual(NOTHING);
  expect(planInstall(ALL, mac('chromium', 'code-server'))).toEqual(NOTHING);
  expect(planInstall(ALL, mac('chromium', 'micromamba'))).toEqual({ commands: [], codeServer: true });
});

test('everything that is out of reach is named at once', () => {
  expect(planInstall(ALL, mac())).toEqual({
    refusal: expect.stringMatching(/brew install --cask google-chrome.*brew install micromamba/s),
  });
});

test('no package is installed for a run that would then stop for want of micromamba', () => {
  expect(planInstall(ALL, machine(['apt-get']))).toEqual({ refusal: expect.stringContaining('micromamba') });
});

test("a Linux without apt-get is asked for programs, and never for Debian's files", () => {
  expect(planInstall(['webview'], machine(['chromium']))).toEqual(NOTHING);
  expect(planInstall(['webview'], machine([]))).toEqual({ refusal: expect.stringMatching(/dnf install chromium$/) });
});

test('Windows is not asked for ps', () => {
  expect(planInstall(['integration'], machine(['gh', 'git'], { platform: 'win32' }))).toEqual(NOTHING);
});
