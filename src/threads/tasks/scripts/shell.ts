import which from 'which';

/**
 * PowerShell goes on after a program fails, so its variable for exit codes is made to refuse all but 0. The setting
 * that 7.4 has for this is missing from 5.1, and overlooks the `exit` of a script such as `npm.ps1`.
 */
const STOP_AT_FAILURE = [
  "$ErrorActionPreference = 'Stop'",
  '[ValidateRange(0, 0)]$global:LASTEXITCODE = 0',
  "trap { if ($_.Exception.Message -match '\\s(-?\\d+)\\s\\D*LASTEXITCODE') { exit $Matches[1] }; break }",
].join('; ');

/** The script is one argument, and nothing is put into it. It ends at the first command that fails. */
export function shellFor(script: string, platform: NodeJS.Platform, hasPwsh: () => boolean): [string, ...string[]] {
  if (platform === 'win32') {
    // The default policy refuses every script file, and npm is one.
    const options = ['-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'Bypass'];
    return [hasPwsh() ? 'pwsh' : 'powershell.exe', ...options, '-Command', `${STOP_AT_FAILURE}\n${script}`];
  }
  // The bash of macOS is too old to stop at a failure inside `$(…)`.
  const inSubstitutions = platform === 'linux' ? ['-O', 'inherit_errexit'] : [];
  return ['bash', '-e', '-o', 'pipefail', ...inSubstitutions, '-c', script];
}

/** As `shellFor`, on this machine. */
export function shellHere(script: string, env: NodeJS.ProcessEnv): [string, ...string[]] {
  return shellFor(script, process.platform, () => which.sync('pwsh', { path: env.PATH, nothrow: true }) !== null);
}
