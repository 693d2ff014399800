import { expect, test } from 'vitest';
import { excessOf } from '../../src/model/thread/agent';
import { NO_SETTINGS } from '../../src/model/thread/thread';

const WRITE = {
  mode: 'workspace-write',
  writableRoots: [],
  networkAccess: false,
  excludeSlashTmp: false,
  excludeTmpdirEnvVar: false,
};
const thread = ({ sandbox = {}, ...rest } = {}) => ({
  ...NO_SETTINGS,
  cwd: '/shop',
  sandbox: sandbox && { ...WRITE, ...sandbox },
  ...rest,
});
const FULL = { sandbox: { mode: 'danger-full-access' } };

test.for([
  [{}, {}, null],
  [{ cwd: '/shop/src' }, {}, null],
  [{ cwd: '/blog', sandbox: { mode: 'read-only' } }, {}, null],
  [{ cwd: '/blog' }, { sandbox: { writableRoots: ['/blog'] } }, null],
  [{ sandbox: { networkAccess: true } }, FULL, null],
  [{ cwd: '/shopping' }, {}, 'write in /shopping'],
  [{ sandbox: { writableRoots: ['/etc'] } }, {}, 'write in /etc'],
  [{ sandbox: { networkAccess: true } }, {}, 'use the network'],
  [{}, { sandbox: { excludeSlashTmp: true } }, 'write in the temporary folder'],
  [{}, { sandbox: null }, 'change files'],
  [FULL, {}, 'work with no sandbox'],
  [{ sandbox: null }, {}, 'have any access, as none is on record'],
  [{}, { ...FULL, permissionProfile: 'no-secrets' }, 'work under another permission profile'],
  [{ approvalsReviewer: 'auto_review' }, {}, 'have its approvals answered by a model'],
  [{ approvalPolicy: 'never' }, { ...FULL, approvalPolicy: 'untrusted' }, 'run commands unasked'],
])('a thread with %j, beside an agent with %j, could: %s', ([other, own, excess]) => {
  expect(excessOf(thread(other), thread(own))).toBe(excess);
});
