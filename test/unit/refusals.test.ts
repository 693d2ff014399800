import { expect, test } from 'vitest';
import { refusalOf } from '../../src/model/forks/job';

test.for([
  ['Error: listen EPERM: operation not permitted 127.0.0.1', 'none', 'network'],
  ['Error: connect ECONNREFUSED 127.0.0.1:5432', 'loopback', 'network'],
  ['curl: (56) CONNECT tunnel failed, response 403', 'loopback', 'network'],
  ["EROFS: read-only file system, open '/home/ada/.cache/a'", 'all', 'write'],
  ['Error: connect ECONNREFUSED 127.0.0.1:5432', 'all', null],
  ["FAIL retries on EPERM\nexpected 'EPERM' to be 'EROFS'", 'loopback', null],
  ["EPERM: operation not permitted, unlink 'a'", 'loopback', null],
] as const)('the output %j with the network %s blames the sandbox for: %s', ([output, network, refusal]) => {
  const ranOn = { tree: '', sandboxed: true, network };
  expect(refusalOf({ stage: { type: 'exited', exitCode: 1 }, output, ranOn })).toBe(refusal);
});
