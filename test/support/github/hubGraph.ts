// The stand-in's answers to GraphQL. They go through GitHub's real schema, so a query that GitHub would refuse is refused.
import fs from 'node:fs';
import path from 'node:path';
import { buildClientSchema, type GraphQLSchema, graphql } from 'graphql';
import { PROJECT_ROOT } from '../scratchCodex';
import { type Check, type HubState, type Item, type Pull, type Said, VIEWER } from './hubState';

let schema: GraphQLSchema | undefined;
function githubSchema() {
  const file = path.join(PROJECT_ROOT, 'node_modules/@octokit/graphql-schema/schema.json');
  // The published schema breaks a newer rule of graphql's about deprecated fields.
  schema ??= buildClientSchema(JSON.parse(fs.readFileSync(file, 'utf8')), { assumeValid: true });
  return schema;
}

function notFound(message: string): never {
  throw Object.assign(new Error(message), { type: 'NOT_FOUND' });
}

function connection<T>(all: T[], { first, last, after }: { first?: number; last?: number; after?: string }) {
  const size = first ?? last ?? 0;
  if (size < 1 || size > 100) throw new Error('You must provide a `first` or `last` value from 1 to 100.');
  const start = last ? Math.max(0, all.length - last) : Number(after ?? 0);
  const end = Math.min(all.length, start + size);
  return { nodes: all.slice(start, end), pageInfo: { hasNextPage: end < all.length, endCursor: String(end) } };
}

const actor = (login: string) => ({ __typename: login.endsWith('[bot]') ? 'Bot' : 'User', login });

export async function answerGraphql(hub: HubState, source: string, variableValues: Record<string, unknown>) {
  const { host, settings } = hub;
  const said = (of: string) => (each: Said, at: number) => ({
    ...{ state: 'SUBMITTED', isMinimized: false, ...each, id: `${of}-${at}` },
    ...{ author: actor(each.author), viewerDidAuthor: each.author === VIEWER },
  });
  const itemOf = (item: Item, kind: string) => ({
    ...{ ...item, author: actor(item.author), viewerDidAuthor: item.author === VIEWER },
    url: `https://${host}/${hub.name}/${kind}/${item.number}`,
  });
  const issueOf = (issue: Item) => ({ __typename: 'Issue', ...itemOf(issue, 'issues') });

  function contextOf(pull: Pull, { name, conclusion, log, isStatus }: Check, at: number) {
    const job = Number.parseInt(pull.commit.slice(0, 4), 16) * 1000 + at;
    const id = `check-${job}`;
    if (isStatus)
      return { __typename: 'StatusContext', id, context: name, state: conclusion ?? 'PENDING', description: log };
    if (log) hub.logs.set(job, log);
    const detailsUrl = `https://${host}/${hub.name}/actions/runs/1/job/${job}`;
    const checkSuite = { workflowRun: { event: 'pull_request', workflow: { name: 'CI' } } };
    return { __typename: 'CheckRun', id, databaseId: job, name, conclusion, detailsUrl, checkSuite };
  }

  function rollupOf(pull: Pull) {
    const contexts = hub.ci(pull).map((check, at) => contextOf(pull, check, at));
    const rollup = { __typename: 'StatusCheckRollup', id: `rollup-${pull.number}` };
    return contexts.length > 0 ? { ...rollup, contexts: (page) => connection(contexts, page) } : null;
  }

  const threadsOf = (pull: Pull) =>
    pull.threads.map((thread, at) => {
      const id = `thread-${pull.number}-${at}`;
      const comments = thread.comments.map(said(id)).map((each) => ({ ...each, diffHunk: thread.diffHunk }));
      return {
        __typename: 'PullRequestReviewThread',
        ...thread,
        id,
        diffSide: 'RIGHT',
        comments: (page) => connection(comments, page),
      };
    });

  const isApproved = ({ reviews }: Pull) => reviews.at(-1)?.state === 'APPROVED';
  function pullOf(pull: Pull) {
    hub.follow(pull);
    const id = `pull-${pull.number}`;
    return {
      ...{ __typename: 'PullRequest', ...itemOf(pull, 'pull'), id, isDraft: pull.isDraft },
      ...{ baseRefName: pull.base, headRefName: pull.branch, headRefOid: pull.commit },
      headRepository: () => repositoryOf(pull.from),
      headRepositoryOwner: actor(pull.from.split('/')[0]),
      reviewDecision: settings.needsApproval ? (isApproved(pull) ? 'APPROVED' : 'REVIEW_REQUIRED') : null,
      mergeable: () => (pull.state !== 'OPEN' ? 'UNKNOWN' : hub.mergedTree(pull) ? 'MERGEABLE' : 'CONFLICTING'),
      ...{ isMergeQueueEnabled: settings.hasQueue, isInMergeQueue: pull.isQueued },
      commits: (page) => connection([{ commit: { oid: pull.commit, statusCheckRollup: () => rollupOf(pull) } }], page),
      reviewThreads: (page) => connection(threadsOf(pull), page),
      comments: (page) => connection(pull.comments.map(said(`${id}-comment`)), page),
      reviews: (page) => connection(pull.reviews.map(said(`${id}-review`)), page),
    };
  }

  const numbered = (number: number) =>
    hub.pulls.find((each) => each.number === number) ??
    notFound(`Could not resolve to an issue or pull request with the number of ${number}.`);

  function repositoryOf(name: string) {
    if (!fs.existsSync(hub.folderOf(name))) notFound(`Could not resolve to a Repository with the name '${name}'.`);
    const among = <T extends Item>(items: T[], states?: string[]) =>
      items.filter(({ state }) => states?.includes(state) ?? true).reverse();
    const [owner, own] = name.split('/');
    return {
      ...{ id: name, name: own, owner: actor(owner), url: `https://${host}/${name}` },
      mergeCommitAllowed: settings.methods.includes('MERGE'),
      squashMergeAllowed: settings.methods.includes('SQUASH'),
      rebaseMergeAllowed: settings.methods.includes('REBASE'),
      viewerDefaultMergeMethod: settings.methods[0],
      pullRequestTemplates() {
        const file = hub.git('ls-tree', '--name-only', 'main', '.github/pull_request_template.md');
        return file ? [{ body: hub.git('show', `main:${file}`) }] : [];
      },
      pullRequest: ({ number }) => pullOf(numbered(number)),
      issueOrPullRequest({ number }) {
        const issue = hub.issues.find((each) => each.number === number);
        return issue ? issueOf(issue) : pullOf(numbered(number));
      },
      issues: (page) => connection(among(hub.issues, page.states).map(issueOf), page),
      pullRequests(page) {
        const pulls = among(hub.pulls, page.states).filter(({ branch }) => branch === (page.headRefName ?? branch));
        return connection(pulls.map(pullOf), page);
      },
    };
  }

  function mergeable({ pullRequestId, expectedHeadOid }) {
    const pull = numbered(Number(pullRequestId.split('-')[1]));
    hub.follow(pull);
    if (pull.state !== 'OPEN') throw new Error('Pull Request is not mergeable');
    if (expectedHeadOid && expectedHeadOid !== pull.commit)
      throw new Error('Head branch was modified. Review and try the merge again.');
    if (settings.needsApproval && !isApproved(pull))
      throw new Error('At least 1 approving review is required by reviewers with write access.');
    return pull;
  }

  const rootValue = {
    repository: ({ owner, name }) => repositoryOf(`${owner}/${name}`),
    node({ id }) {
      const [kind, number, at] = id.split('-');
      const pull = numbered(Number(number));
      return kind === 'pull' ? pullOf(pull) : kind === 'rollup' ? rollupOf(pull) : threadsOf(pull)[at];
    },
    createPullRequest({ input: { repositoryId, headRefName, baseRefName: base, title, body, draft: isDraft } }) {
      if (repositoryId !== hub.name) throw new Error('The stand-in has pull requests only in its main repository.');
      const [branch, owner] = headRefName.split(':').reverse();
      const from = owner ? hub.name.replace(/^\w+/, owner) : hub.name;
      return { pullRequest: pullOf(hub.addPull({ from, branch, base, title, body, isDraft })) };
    },
    mergePullRequest({ input }) {
      if (settings.hasQueue) throw new Error('Changes must be made through the merge queue.');
      if (!settings.methods.includes(input.mergeMethod)) throw new Error('That way of merging is not allowed.');
      hub.merge(mergeable(input), input.mergeMethod);
      return {};
    },
    enqueuePullRequest({ input }) {
      mergeable(input).isQueued = true;
      return {};
    },
  };
  const { data, errors } = await graphql({ schema: githubSchema(), source, rootValue, variableValues });
  const typeOf = (error: Error | undefined) => (error && 'type' in error ? error.type : 'UNPROCESSABLE');
  return {
    data,
    errors: errors?.map(({ message, path, originalError }) => ({ message, path, type: typeOf(originalError) })),
  };
}
