// All that we ask of GitHub.
import * as z from 'zod/mini';
import type { Issue, Listed } from '../model/pulls/issue';
import { type CiCheck, type Hosted, MERGE_METHODS, type MergeMethod, type PullFacts } from '../model/pulls/pullRequest';
import type { PullText } from '../model/pulls/pullText';
import { Gh, type GhOptions, GitHubError } from './gh';
import { Author, loginOf, PAGE_INFO, type Page, pageOf, readPulls } from './pullFacts';

/** Of each kind, the most recently updated are listed. Any other is reached by its link. */
const MOST_LISTED = 500;

export interface Repository extends Hosted {
  id: string;
  /** The ways of merging that it allows, with the user's usual one first. */
  methods: MergeMethod[];
  template: string;
}

/** Where a pull request's commits are. `repository` is null once a fork has been deleted. */
export interface PullHead {
  repository: Omit<Hosted, 'host'> | null;
  branch: string;
  isOwn: boolean;
}

const Owned = z.object({ name: z.string(), owner: z.object({ login: z.string() }) });
const OWNED = 'name owner { login }';
const Item = z.object({ number: z.number(), url: z.string(), title: z.string(), author: Author });
const ITEM = 'number url title author { login }';

export class GitHub {
  private readonly gh: Gh;

  constructor(options: GhOptions) {
    this.gh = new Gh(options);
  }

  /** Until when nothing should be asked of the host that the user has not asked for. */
  restsUntil(host: string): number {
    return this.gh.restsUntil.get(host) ?? 0;
  }

  /** The repository in which `gh` opens this checkout's pull requests. For a fork, that is usually its upstream. */
  async hostedFor(cwd: string): Promise<Hosted> {
    const url = new URL((await this.gh.text(['repo', 'view', '--json', 'url', '--jq', '.url'], { cwd })).trim());
    const [, owner = '', name = ''] = url.pathname.split('/');
    return { host: url.host, owner, name };
  }

  /** It has its present name, if it was renamed. */
  async repository(hosted: Hosted): Promise<Repository> {
    const fields = `id ${OWNED} mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed viewerDefaultMergeMethod pullRequestTemplates { body }`;
    const found = await this.inRepository(
      hosted,
      fields,
      z.extend(Owned, {
        ...{ mergeCommitAllowed: z.boolean(), squashMergeAllowed: z.boolean(), rebaseMergeAllowed: z.boolean() },
        ...{ id: z.string(), viewerDefaultMergeMethod: z.string() },
        pullRequestTemplates: z.nullable(z.array(z.object({ body: z.nullable(z.string()) }))),
      }),
    );
    const allows = {
      merge: found.mergeCommitAllowed,
      squash: found.squashMergeAllowed,
      rebase: found.rebaseMergeAllowed,
    };
    const isUsual = (method: string): number => Number(method === found.viewerDefaultMergeMethod.toLowerCase());
    return {
      ...{ host: hosted.host, owner: found.owner.login, name: found.name, id: found.id },
      methods: MERGE_METHODS.filter((method) => allows[method]).sort((a, b) => isUsual(b) - isUsual(a)),
      template: found.pullRequestTemplates?.[0]?.body?.replaceAll('\r\n', '\n').trim() ?? '',
    };
  }

  pulls(hosted: Hosted, numbers: number[]): Promise<PullFacts[]> {
    return readPulls(this.gh, hosted, numbers);
  }

  /** The pull requests from this owner's branch, newest first. Other people's forks can have a branch of the same name. */
  async pullsFrom(
    hosted: Hosted,
    owner: string,
    branch: string,
  ): Promise<{ number: number; isOpen: boolean; commit: string }[]> {
    const order = 'orderBy: { field: CREATED_AT, direction: DESC }';
    const nodes = await this.listed(
      hosted,
      `pullRequests(headRefName: ${JSON.stringify(branch)}, ${order}, first: 100, after: $after)`,
      'number state headRefOid headRepositoryOwner { login }',
      z.object({ number: z.number(), state: z.string(), headRefOid: z.string(), headRepositoryOwner: Author }),
    );
    return nodes
      .filter(({ headRepositoryOwner }) => loginOf(headRepositoryOwner).toLowerCase() === owner.toLowerCase())
      .map(({ number, state, headRefOid }) => ({ number, isOpen: state === 'OPEN', commit: headRefOid }));
  }

  async open(
    { host, id, owner }: Repository,
    pull: PullText & { base: string; owner: string; branch: string; draft: boolean },
  ): Promise<Pick<PullFacts, 'id' | 'number' | 'url'>> {
    const { title, body, draft, base, branch } = pull;
    const headRefName = pull.owner === owner ? branch : `${pull.owner}:${branch}`;
    const query = `mutation Open($input: CreatePullRequestInput!) { createPullRequest(input: $input) { pullRequest { id number url } } }`;
    const pullRequest = z.object({ id: z.string(), number: z.number(), url: z.string() });
    const input = { repositoryId: id, baseRefName: base, headRefName, title, body, draft };
    const schema = z.object({ createPullRequest: z.object({ pullRequest }) });
    return (await this.gh.graphql(host, query, { input }, schema)).createPullRequest.pullRequest;
  }

  /** GitHub refuses unless the pull request is still at `commit`. With no method, it joins the merge queue. */
  async merge({ host }: Hosted, id: string, commit: string, method: MergeMethod | null): Promise<void> {
    const [field, type] = method ? ['mergePullRequest', 'Merge'] : ['enqueuePullRequest', 'Enqueue'];
    const query = `mutation ${type}($input: ${type}PullRequestInput!) { ${field}(input: $input) { clientMutationId } }`;
    const input = { pullRequestId: id, expectedHeadOid: commit, mergeMethod: method?.toUpperCase() };
    await this.gh.graphql(host, query, { input }, z.unknown());
  }

  /** Null for a check that is not a job of GitHub Actions, whose log is elsewhere. */
  async logOf({ host, owner, name }: Hosted, { url }: CiCheck): Promise<string | null> {
    const job = /\/actions\/runs\/\d+\/jobs?\/(\d+)/.exec(url ?? '')?.[1];
    if (!job) return null;
    const args = ['api', '--hostname', host, `repos/${owner}/${name}/actions/jobs/${job}/logs`];
    // `gh` 2.102 prints a coloured log only with this flag, which earlier ones do not know. `logEnd` takes the codes out.
    const flag = '--allow-escape-sequences';
    return this.gh
      .text(args, { host })
      .catch((error: Error) =>
        error.message.includes(flag) ? this.gh.text([...args, flag], { host }) : Promise.reject(error),
      );
  }

  /** The open ones, the most recently updated first. */
  async list(hosted: Hosted, kind: Listed['kind']): Promise<Listed[]> {
    const order = 'orderBy: { field: UPDATED_AT, direction: DESC }';
    const items = await this.listed(hosted, `${kind}s(states: OPEN, ${order}, first: 100, after: $after)`, ITEM, Item);
    return items.map((item) => ({ ...item, kind, author: loginOf(item.author) }));
  }

  /** `head` is set for a pull request. */
  async item(hosted: Hosted, number: number): Promise<Issue & { head: PullHead | null }> {
    const fields = `item: issueOrPullRequest(number: ${number}) { ... on Issue { ${ITEM} body }
      ... on PullRequest { ${ITEM} body viewerDidAuthor headRefName headRepository { ${OWNED} } } }`;
    const pull = { viewerDidAuthor: z.optional(z.boolean()), headRefName: z.optional(z.string()) };
    const schema = z.object({ item: z.extend(Item, { ...pull, body: z.string(), headRepository: z.nullish(Owned) }) });
    const { viewerDidAuthor, headRefName, headRepository, ...item } = (await this.inRepository(hosted, fields, schema))
      .item;
    const repository = headRepository ? { owner: headRepository.owner.login, name: headRepository.name } : null;
    const head = headRefName ? { repository, branch: headRefName, isOwn: viewerDidAuthor === true } : null;
    return { ...item, author: loginOf(item.author), kind: head ? 'pullRequest' : 'issue', head };
  }

  dispose(): void {
    this.gh.dispose();
  }

  private async inRepository<T>(
    { host, owner, name }: Hosted,
    fields: string,
    schema: z.ZodMiniType<T>,
    paging?: { after: string | null },
  ): Promise<T> {
    const query = `query($owner: String!, $name: String!${paging ? ', $after: String' : ''}) { repository(owner: $owner, name: $name) { ${fields} } }`;
    const answer = z.object({ repository: z.nullable(schema) });
    const { repository } = await this.gh.graphql(host, query, { owner, name, ...paging }, answer);
    if (repository === null) throw new GitHubError('refused', `GitHub has no repository ${owner}/${name}.`);
    return repository;
  }

  private async listed<T>(hosted: Hosted, field: string, nodes: string, node: z.ZodMiniType<T>): Promise<T[]> {
    const [fields, schema] = [`page: ${field} { ${PAGE_INFO} nodes { ${nodes} } }`, z.object({ page: pageOf(node) })];
    const all: T[] = [];
    let after: string | null = null;
    do {
      const { page }: { page: Page<T> } = await this.inRepository(hosted, fields, schema, { after });
      all.push(...page.nodes.filter((each) => each !== null));
      after = (page.pageInfo.hasNextPage && page.pageInfo.endCursor) || null;
    } while (after && all.length < MOST_LISTED);
    return all;
  }
}
