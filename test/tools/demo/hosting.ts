// Puts the demo's shop on the stand-in for GitHub, with a CI, a reviewer, two issues and somebody else's pull request.
import { startHub } from '../../support/github/hub';
import { type Pull, VIEWER } from '../../support/github/hubState';
import { repositoryAt } from '../../support/repository';
import type { Demo } from './demo';
import { TASKS } from './taskScript';

/** Its CI forbids `var`, which the project's own check lets pass. The reviewer comments on the first commit, and approves a later one. */
export async function addHosting({ scratch, folder }: Demo, ciMs = 4000) {
  const hub = await startHub(scratch.root);
  hub.connect(repositoryAt(folder));
  hub.settings.needsApproval = true;
  hub.addIssue(TASKS.wrapping, 'Customers ask for it before every holiday. It should cost $3 for each gift.');
  hub.addIssue(TASKS.limits, 'Somebody ordered 4,000 mugs by mistake.');
  const clone = repositoryAt(`${scratch.root}/hub/grace`);
  hub.git('clone', '--quiet', '.', clone.root);
  clone.commit({ 'CONTRIBUTING.md': 'Run the tests before you push.\n' });
  clone.git('push', '--quiet', 'origin', 'HEAD:refs/heads/contributing');
  hub.addPull({ title: 'Say how to contribute', author: 'grace', branch: 'contributing' });

  const firstSeen = new Map<string, number>();
  const commentedOn = new Map<Pull, string>();
  const changed = ({ base, commit }: Pull) =>
    hub.git('diff', '--name-only', '--diff-filter=d', `${base}...${commit}`).split('\n').filter(Boolean);

  function review(pull: Pull, isGreen: boolean) {
    const [file] = changed(pull).filter((name) => name.startsWith('src/'));
    if (file && pull.author === VIEWER && !commentedOn.has(pull)) {
      commentedOn.set(pull, pull.commit);
      hub.comment(pull, file, 1, 'Please say what this is for.');
    } else if (isGreen && commentedOn.get(pull) !== pull.commit && pull.reviews.length === 0) {
      for (const thread of pull.threads) thread.isResolved = true;
      pull.reviews.push({ author: 'grace', body: '', state: 'APPROVED' });
    }
  }

  function lint(pull: Pull) {
    if (!firstSeen.has(pull.commit)) firstSeen.set(pull.commit, Date.now());
    if (Date.now() - Number(firstSeen.get(pull.commit)) < ciMs) return { name: 'lint', conclusion: null };
    const errors = changed(pull).flatMap((name) =>
      /^var /m.test(hub.git('show', `${pull.commit}:${name}`)) ? `${name}: Unexpected var, use const.` : [],
    );
    const log = ['Run npm run lint', ...errors, '##[error]Process completed with exit code 1.', 'Cleaning up'].join(
      '\n',
    );
    return { name: 'lint', conclusion: errors.length > 0 ? 'FAILURE' : 'SUCCESS', log };
  }

  hub.ci = (pull) => [lint(pull)];
  hub.fault = () => {
    for (const pull of hub.pulls.filter(({ state }) => state === 'OPEN')) {
      hub.follow(pull);
      const { conclusion } = lint(pull);
      if (conclusion) review(pull, conclusion === 'SUCCESS');
    }
    return undefined;
  };
  return hub;
}
