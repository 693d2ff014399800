// Writes the names of the failed tests to the file that TEST_FAILURES names, for the summary of `npm test`.
import fs from 'node:fs';
import type { Reporter } from 'vitest/node';

export const failureReporter: Reporter = {
  onTestRunEnd(modules, unhandled) {
    const names = modules.flatMap((module) =>
      [
        ...module.errors().map(({ message }) => message),
        ...[...module.children.allTests('failed')].map(({ fullName }) => fullName),
      ].map((name) => `${module.relativeModuleId}: ${name}`),
    );
    names.push(...unhandled.map(({ message }) => `An unhandled error: ${message}`));
    if (process.env.TEST_FAILURES) fs.writeFileSync(process.env.TEST_FAILURES, names.join('\n'));
  },
};
