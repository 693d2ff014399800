// Reads all of a repository's pull requests that we follow in one request, and then the further pages of long lists.
import * as z from 'zod/mini';
import type { CiCheck, Hosted, PullComment, PullFacts } from '../model/pulls/pullRequest';
import type { Gh } from './gh';

/** GitHub refuses a request that could return over 500,000 nodes. */
const PULLS_AT_ONCE = 100;
const SUMMARY_CHARACTERS = 4000;
const FAILURES = /^(FAILURE|ERROR|TIMED_OUT|CANCELLED|STARTUP_FAILURE|ACTION_REQUIRED)$/;
const PASSES = /^(SUCCESS|NEUTRAL|SKIPPED)$/;
const DECISIONS: Record<string, PullFacts['review']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changesRequested',
  REVIEW_REQUIRED: 'required',
};

const text = z.nullish(z.string());
const line = z.nullish(z.number());
export const Author = z.nullish(z.object({ login: z.string(), __typename: text }));
/** GitHub's own name for an account that has been deleted. */
export const loginOf = (author: z.infer<typeof Author>): string => author?.login ?? 'ghost';

export interface Page<T> {
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
  nodes: (T | null)[];
}
export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';
export const pageOf = <T>(node: z.ZodMiniType<T>): z.ZodMiniType<Page<T>> =>
  z.object({ pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: text }), nodes: z.array(z.nullable(node)) });

/** A list that is a `field` of the type `of`. */
interface List<T> {
  of: string;
  field: string;
  size: number;
  nodes: string;
  page: z.ZodMiniType<Page<T>>;
}
const list = <T>(of: string, field: string, size: number, nodes: string, node: z.ZodMiniType<T>): List<T> => ({
  ...{ of, field, size, nodes },
  page: pageOf(node),
});
const selection = ({ field, size, nodes }: List<unknown>, after = ''): string =>
  `${field}(first: ${size}${after}) { ${PAGE_INFO} nodes { ${nodes} } }`;

const SAID = 'id body viewerDidAuthor author { login __typename }';
const Said = z.object({ id: z.string(), body: z.string(), viewerDidAuthor: z.boolean(), author: Author, state: text });
const REMARKS = list(
  'PullRequestReviewThread',
  'comments',
  20,
  `${SAID} state diffHunk`,
  z.extend(Said, { diffHunk: text }),
);
const THREADS = list(
  'PullRequest',
  'reviewThreads',
  50,
  `id isResolved path diffSide line startLine originalLine originalStartLine ${selection(REMARKS)}`,
  z.object({
    ...{ id: z.string(), isResolved: z.boolean(), path: z.string(), diffSide: text },
    ...{ line, startLine: line, originalLine: line, originalStartLine: line, comments: REMARKS.page },
  }),
);
const COMMENTS = list(
  'PullRequest',
  'comments',
  100,
  `${SAID} isMinimized`,
  z.extend(Said, { isMinimized: z.boolean() }),
);
const REVIEWS = list('PullRequest', 'reviews', 100, `${SAID} state`, Said);
const Context = z.object({
  ...{ id: z.string(), name: z.string(), conclusion: text, state: text, url: text, title: text, summary: text },
  databaseId: line,
  checkSuite: z.nullish(
    z.object({ workflowRun: z.nullish(z.object({ event: text, workflow: z.object({ name: z.string() }) })) }),
  ),
});
const CONTEXTS = list(
  'StatusCheckRollup',
  'contexts',
  100,
  `... on CheckRun { id databaseId name conclusion url: detailsUrl title summary checkSuite { workflowRun { event workflow { name } } } }
  ... on StatusContext { id name: context state url: targetUrl summary: description }`,
  Context,
);

const FRAGMENT = `fragment Facts on PullRequest {
  id number url state isDraft baseRefName headRefOid reviewDecision mergeable isMergeQueueEnabled isInMergeQueue
  commits(last: 1) { nodes { commit { oid statusCheckRollup { id ${selection(CONTEXTS)} } } } }
  ${[THREADS, COMMENTS, REVIEWS].map((each) => selection(each)).join('\n')}
}`;
const Rollup = z.nullish(z.object({ id: z.string(), contexts: CONTEXTS.page }));
const Pull = z.object({
  ...{ id: z.string(), number: z.number(), url: z.string(), state: z.string(), isDraft: z.boolean() },
  ...{ baseRefName: z.string(), headRefOid: z.string(), reviewDecision: text, mergeable: text },
  ...{ isMergeQueueEnabled: z.boolean(), isInMergeQueue: z.boolean() },
  commits: z.object({ nodes: z.array(z.object({ commit: z.object({ oid: z.string(), statusCheckRollup: Rollup }) })) }),
  ...{ reviewThreads: THREADS.page, comments: COMMENTS.page, reviews: REVIEWS.page },
});

/** A workflow that ran twice on a commit leaves both runs in the list, and only the later counts. */
function checksIn(contexts: z.infer<typeof Context>[]): CiCheck[] {
  const latest = new Map<string, CiCheck>();
  for (const each of contexts.toSorted((a, b) => (a.databaseId ?? 0) - (b.databaseId ?? 0))) {
    const [run, result] = [each.checkSuite?.workflowRun, each.conclusion ?? each.state ?? ''];
    const name = run ? `${run.workflow.name} / ${each.name}` : each.name;
    const state = FAILURES.test(result) ? 'failed' : PASSES.test(result) ? 'passed' : 'pending';
    const summary = state === 'failed' ? [each.title, each.summary].filter(Boolean).join('\n') : '';
    const check = { id: each.id, name, url: each.url ?? null, summary: summary.slice(0, SUMMARY_CHARACTERS) };
    latest.set(`${run?.event} ${name}`, { ...check, state });
  }
  return [...latest.values()];
}

/** A comment's hunk ends with the lines that it is on. */
function quoteIn(hunk: string, count: number, isOld: boolean): string {
  const side = hunk.split(/\r?\n/).filter((each) => !(isOld ? /^[+@\\]/ : /^[-@\\]/).test(each));
  return side
    .slice(-count)
    .map((each) => each.slice(1))
    .join('\n');
}

function remarkOf({ id, author, viewerDidAuthor, body }: z.infer<typeof Said>): PullComment['remarks'][0] {
  return { id, author: loginOf(author), isOwn: viewerDidAuthor, text: body.replaceAll('\r\n', '\n') };
}

/** GitHub gives a decision only where the base requires reviews. */
function decisionIn(reviews: z.infer<typeof Said>[]): PullFacts['review'] {
  const opinions = reviews.filter(({ state }) => state !== 'COMMENTED' && state !== 'PENDING');
  const latest = [...new Map(opinions.map(({ author, state }) => [loginOf(author), state])).values()];
  return latest.includes('CHANGES_REQUESTED') ? 'changesRequested' : latest.includes('APPROVED') ? 'approved' : null;
}

async function factsOf(gh: Gh, host: string, pull: z.infer<typeof Pull>): Promise<PullFacts> {
  async function all<T>(of: List<T>, id: string, first: Page<T>): Promise<T[]> {
    const query = `query($id: ID!, $after: String) { node(id: $id) { ... on ${of.of} { page: ${selection(of, ', after: $after')} } } }`;
    const nodes = [...first.nodes];
    for (let { pageInfo } = first; pageInfo.hasNextPage; ) {
      const schema = z.object({ node: z.object({ page: of.page }) });
      const { page } = (await gh.graphql(host, query, { id, after: pageInfo.endCursor }, schema)).node;
      nodes.push(...page.nodes);
      pageInfo = page.pageInfo;
    }
    return nodes.filter((node) => node !== null);
  }

  const { id, number, url, isDraft, headRefOid: commit } = pull;
  const comments: PullComment[] = [];
  for (const thread of await all(THREADS, id, pull.reviewThreads)) {
    const said = thread.isResolved ? [] : await all(REMARKS, thread.id, thread.comments);
    const remarks = said.filter(({ state }) => state !== 'PENDING');
    const [start, end] = thread.line
      ? [thread.startLine, thread.line]
      : [thread.originalStartLine, thread.originalLine];
    const [endLine, isOld] = [end ?? 1, thread.diffSide === 'LEFT'];
    const first = Math.min(start ?? endLine, endLine);
    const quote = end ? quoteIn(remarks[0]?.diffHunk ?? '', endLine - first + 1, isOld) : '';
    const place = { path: thread.path, line: first, endLine, quote, isOld };
    if (remarks.length > 0) comments.push({ id: thread.id, place, remarks: remarks.map(remarkOf) });
  }
  const reviews = await all(REVIEWS, id, pull.reviews);
  const onTheWhole = [
    ...reviews.flatMap((review) => {
      if (review.state === 'CHANGES_REQUESTED') return { ...review, body: review.body || 'Requested changes.' };
      return review.state === 'COMMENTED' && review.body ? review : [];
    }),
    ...(await all(COMMENTS, id, pull.comments)).filter(({ isMinimized }) => !isMinimized),
  ];
  // What a bot says of the whole is a report on coverage or a preview, after every push.
  for (const each of onTheWhole.filter(({ author }) => author?.__typename !== 'Bot'))
    comments.push({ id: each.id, place: null, remarks: [remarkOf(each)] });
  const rollup = pull.commits.nodes.find((node) => node.commit.oid === commit)?.commit.statusCheckRollup;
  return {
    ...{ id, number, url, isDraft, commit, comments, base: pull.baseRefName },
    state: pull.state === 'MERGED' ? 'merged' : pull.state === 'CLOSED' ? 'closed' : 'open',
    checks: rollup ? checksIn(await all(CONTEXTS, rollup.id, rollup.contexts)) : [],
    review: DECISIONS[pull.reviewDecision ?? ''] ?? decisionIn(reviews),
    conflicts: pull.mergeable === 'CONFLICTING',
    queue: pull.isInMergeQueue ? 'joined' : pull.isMergeQueueEnabled ? 'required' : 'none',
  };
}

/** It leaves out any that GitHub no longer has. */
export async function readPulls(gh: Gh, { host, owner, name }: Hosted, numbers: number[]): Promise<PullFacts[]> {
  const found: PullFacts[] = [];
  for (let at = 0; at < numbers.length; at += PULLS_AT_ONCE) {
    const each = numbers.slice(at, at + PULLS_AT_ONCE).map((n) => `p${n}: pullRequest(number: ${n}) { ...Facts }`);
    const query = `query Follow($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${each.join('\n')} } } ${FRAGMENT}`;
    const schema = z.object({ repository: z.nullable(z.record(z.string(), z.nullable(Pull))) });
    const { repository } = await gh.graphql(host, query, { owner, name }, schema, { mayLack: true });
    for (const pull of Object.values(repository ?? {})) if (pull) found.push(await factsOf(gh, host, pull));
  }
  return found;
}
