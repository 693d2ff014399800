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

/**
 * Gives a script the variables and functions of the user's terminal, such as `nvm`. A `.bashrc` returns at once unless its
 * shell is interactive, and may print, fail, change folder or hang, so another shell reads it and hands over the result.
 * It is one line, so that the script's lines keep their numbers.
 */
const FROM_PROFILE = [
  '{ IFS= read -r -d "" -t 20 _profile < <(bash -ic \'',
  'for f in ~/.bash_profile ~/.bash_login ~/.profile; do [ -r "$f" ] && { . "$f"; break; }; done;',
  // The profile of zsh is not for bash, but the editor has its variables.
  'declare -F nvm || { [ -n "$NVM_DIR" ] && . "$NVM_DIR/nvm.sh" --no-use; };',
  'export -n PWD OLDPWD SHLVL; { export -p; declare -f; printf "\\0"; } >&9\' 9>&1 >/dev/null);',
  'shopt -s extglob; eval "$_profile"; shopt -u extglob; unset _profile; } </dev/null >/dev/null 2>&1 || true;',
].join(' ');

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

/** As `shellFor`, on this machine, and with the user's profile. */
export function shellHere(script: string, env: NodeJS.ProcessEnv): [string, ...string[]] {
  const whole = process.platform === 'win32' ? script : `${FROM_PROFILE} ${script}`;
  return shellFor(whole, process.platform, () => which.sync('pwsh', { path: env.PATH, nothrow: true }) !== null);
}
