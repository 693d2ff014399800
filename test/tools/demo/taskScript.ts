// What the scripted model does in the demo's tasks.
import type { ScriptedModel } from '../../support/scriptedModel';

export const TASKS = {
  /** Its check fails until the failure is sent to Codex. */
  tax: 'Add a 20% sales tax',
  /** It needs the work of `tax`. */
  gross: 'Show the price with tax',
  /** This and the next both add a last line to the README, so the second to land conflicts with the first. */
  wrapping: 'Add gift wrapping',
  limits: 'Allow at most ten of an item',
  /** This and the next each pass their check, and fail it together, as `points` calls the function by its old name. */
  rename: 'Rename subtotal to itemsTotal',
  points: 'Give a loyalty point for each dollar',
  /** Its check fails, and Codex then changes the test instead of the code. */
  students: 'Give students 10% off',
  /** It passes its check, and fails the CI of its pull request. */
  coupons: 'Add coupons worth $5',
  /** Of several attempts, only the second passes its check. */
  rounding: 'Round prices to whole cents',
};

const added = (name: string, text: string) => `*** Add File: ${name}\n${text.replace(/^/gm, '+')}`;
const readme = (line: string) => `*** Update File: README.md\n@@\n+${line}\n*** End of File`;

/** A module with one function, and a test of one call to it. */
function feature(name: string, body: string, call: string, expected: number) {
  const check = `const actual = ${call};
if (actual !== ${expected}) process.exitCode = 1;
console.log(actual === ${expected} ? 'ok    ${name}' : \`FAIL  ${name}: expected ${expected}, got \${actual}\`);`;
  return [
    added(`src/${name}.js`, `const ${name} = ${body};\n\nmodule.exports = { ${name} };`),
    added(`test/${name}.test.js`, `const { ${name} } = require('../src/${name}');\n\n${check}`),
  ].join('\n');
}

const ROUNDINGS = ['Math.floor(price * 100) / 100', 'Math.round(price * 100) / 100', 'Math.round(price)'];

export function scriptTasks(model: ScriptedModel) {
  // The prompt for an issue starts with its title.
  const opening = (line: string) => (request) => request.prompt.split('\n')[0] === line;
  const edit = (prompt: string | RegExp, patch: (request) => string, answer: string) =>
    model.on(typeof prompt === 'string' ? opening(prompt) : prompt, (request, reply) =>
      request.toolOutputs.length > 0 ? reply.say(answer) : reply.patch(patch(request)),
    );

  edit(TASKS.tax, () => feature('tax', '(amount) => amount * 0.02', 'tax(50)', 10), 'I added `tax`, with a test.');
  edit(
    TASKS.coupons,
    () => feature('coupon', '(price) => price - 5', 'coupon(20)', 15).replace('+const coupon =', '+var coupon ='),
    'A coupon takes $5 off.',
  );
  model.on(/^Address the feedback on pull request/, ({ prompt, toolOutputs: [data, ...later] }, reply) => {
    if (data === undefined) return reply.run(`cat ${/"\/.*"/.exec(prompt)}`);
    if (later.length > 0) return reply.say('I changed what CI and the reviewer asked for.');
    const linted = [...data.matchAll(/"([\w./]+): Unexpected var/g)].map(
      ([, file]) => `perl -pi -e 's/^var /const /' ${file}`,
    );
    const explain = `perl -pi -e 'print "// Works out a part of the price.\\n" if $. == 1'`;
    const commented = [...data.matchAll(/"file": "([\w./]+)"/g)].map(([, file]) => `${explain} ${file}`);
    return reply.run([...linted, ...commented, 'true'].join('; '));
  });
  model.on(/^Write the pull request/, ({ prompt }, reply) => {
    const files = [...prompt.matchAll(/^diff --git a\/(\S+)/gm)].map(([, file]) => `- \`${file}\``);
    const [, name] = /^diff --git a\/src\/(\w+)\.js.*\nnew file/m.exec(prompt) ?? [];
    return reply.say(
      `${name ? `Add the ${name} module` : 'Change the shop'}\n\n## What changes\n\n${files.join('\n')}`,
    );
  });
  edit(
    TASKS.gross,
    () => feature('gross', "(price) => price + require('./tax').tax(price)", 'gross(50)', 60),
    '`gross` adds the tax to a price.',
  );
  edit(TASKS.students, () => feature('student', '(price) => price - 10', 'student(50)', 45), 'Students now pay less.');
  model.on(/^This check fails.*FAIL {2}student/s, ({ toolOutputs }, reply) =>
    toolOutputs.length > 0
      ? reply.say('The check passes now.')
      : reply.run("perl -pi -e 's/45/40/g' test/student.test.js"),
  );
  edit(
    TASKS.wrapping,
    () => `${feature('wrapping', '(gifts) => gifts * 3', 'wrapping(2)', 6)}\n${readme('Gift wrapping costs $3.')}`,
    'Wrapping costs $3 for each gift.',
  );
  edit(
    TASKS.limits,
    () =>
      `${feature('capped', '(quantity) => Math.min(quantity, 10)', 'capped(12)', 10)}\n${readme('A cart takes ten of an item.')}`,
    'Quantities are capped at ten.',
  );
  edit(
    TASKS.rounding,
    ({ raw }) => {
      const attempt = Number(/try-(\d)-round/.exec(raw)?.[1] ?? 2);
      return feature('rounded', `(price) => ${ROUNDINGS[attempt - 1] ?? ROUNDINGS[0]}`, 'rounded(1.239)', 1.24);
    },
    'Prices are rounded in `rounded`, and I added a test.',
  );
  edit(
    TASKS.points,
    () =>
      feature(
        'points',
        "(cart) => Math.floor(require('./cart').subtotal(cart))",
        'points({ items: [{ price: 2.5, quantity: 3 }] })',
        7,
      ),
    'Each whole dollar of the subtotal earns a point.',
  );
  const renameIn = (prompt: string | RegExp, file: string, answer: string) =>
    model.on(prompt, ({ toolOutputs }, reply) =>
      toolOutputs.length > 0 ? reply.say(answer) : reply.run(`perl -pi -e 's/subtotal/itemsTotal/g' ${file}`),
    );
  renameIn(TASKS.rename, 'src/cart.js', 'It is `itemsTotal` everywhere now.');
  renameIn(
    /^This check fails.*subtotal is not a function/s,
    'src/points.js',
    '`points` still called `subtotal`, which is `itemsTotal` now. That is fixed.',
  );
  edit(
    /^This check fails.*FAIL {2}tax/s,
    () =>
      '*** Update File: src/tax.js\n@@\n-const tax = (amount) => amount * 0.02;\n+const tax = (amount) => amount * 0.2;',
    'The rate was 2% and should have been 20%. That is fixed.',
  );
  edit(
    /^Address th.* review comment/,
    ({ prompt }) =>
      [...prompt.matchAll(/^(\S+):[\d-]+\n`+\n(.*)[\s\S]*?\n`+\n(.*)/gm)]
        .map(([, file, line, remark]) => `*** Update File: ${file}\n@@\n+// ${remark}\n ${line}`)
        .join('\n'),
    'I am the demo’s scripted model, so I only wrote each remark into the code.',
  );
  model.on(/^Write the commit message/, ({ prompt }, reply) => {
    const files = [...prompt.matchAll(/^diff --git a\/(\S+)/gm)].map(([, file]) => file);
    const [, name] = /^diff --git a\/src\/(\w+)\.js.*\nnew file/m.exec(prompt) ?? [];
    const other = /^\+function itemsTotal/m.test(prompt) ? TASKS.rename : 'Change the shop';
    return reply.say(`${name ? `Add the ${name} module` : other}\n\nIt touches ${files.join(' and ')}.`);
  });
  model.on(/^Newer work from /, ({ prompt, toolOutputs }, reply) => {
    if (toolOutputs.length > 0) return reply.say('I kept both sides of each conflict.');
    const files = [...prompt.matchAll(/^- ([\w./-]+)$/gm)].map(([, file]) => file);
    return reply.run(`perl -ni -e 'print unless /^(<{7}|={7}|>{7})/' ${files.join(' ')}`);
  });
}
