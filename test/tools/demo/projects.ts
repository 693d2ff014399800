// The demo's two small Git projects.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const SHOP = {
  '.agents/skills/release-notes/SKILL.md': `---
name: release-notes
description: Writes the notes for a release
---
List what has changed since the last tag, with the newest change first.
`,
  '.codex/environments/environment.toml': `version = 1
name = "shop"

[setup]
script = '''
echo "Installing the dependencies for $(cat .env)"
sleep 1
mkdir -p node_modules
echo "module.exports = require('node:fs').readdirSync;" > node_modules/list-files.js
'''

[cleanup]
script = "rm -rf node_modules"

[[actions]]
name = "Test"
icon = "test"
command = "node test/all.js"

[[actions]]
name = "Run"
icon = "run"
command = "node app.js"
`,
  'app.js': `// The shop's page: what each function in src/ makes of one sample.
const fs = require('node:fs');

const cart = { items: [{ price: 25, quantity: 4 }], shipping: 5, code: 'WELCOME10' };

function rows() {
  return fs.readdirSync('src').flatMap((file) => {
    delete require.cache[require.resolve(\`./src/\${file}\`)];
    return Object.entries(require(\`./src/\${file}\`)).map(([name, work]) => {
      const takesCart = /^[^)]*cart/.test(work);
      return \`<tr><td>\${name}(\${takesCart ? 'cart' : 19.987})<th>\${+work(takesCart ? cart : 19.987).toFixed(4)}\`;
    });
  });
}

const port = process.env.PORT ?? 3000;
require('node:http')
  .createServer((request, response) => {
    console.log(request.method, request.url);
    response.setHeader('content-type', 'text/html');
    response.end(\`<body style="font: 16px/2 system-ui; margin: 24px"><h1>Shop</h1><table width=220>\${rows().join('')}</table>\`);
  })
  .listen(port, '127.0.0.1', () => console.log(\`The shop is at http://localhost:\${port}\`));
`,
  '.env': 'STAGE=development\n',
  '.gitignore': '.env\nnode_modules\n',
  '.worktreeinclude': '.env\n',
  'test/all.js': `for (const name of require('list-files')(__dirname)) {
  if (name.endsWith('.test.js')) require(\`./\${name}\`);
}
`,
  'README.md': '# Shop\n\nA cart and a checkout. Run the tests with `node test/cart.test.js`.\n',
  'src/cart.js': `const DISCOUNTS = { WELCOME10: 0.1 };

function discounted(amount, code) {
  return amount * (1 - (DISCOUNTS[code] ?? 0));
}

function subtotal(cart) {
  const sum = cart.items.reduce((sum, item) => sum + item.price * item.quantity, 0);
  return discounted(sum, cart.code);
}

function total(cart) {
  return discounted(subtotal(cart), cart.code) + cart.shipping;
}

module.exports = { subtotal, total };
`,
  'test/cart.test.js': `const { total } = require('../src/cart');

const items = [{ price: 25, quantity: 4 }];
const cases = [
  ['adds shipping', { items, shipping: 5 }, 105],
  ['applies a discount once', { items, shipping: 5, code: 'WELCOME10' }, 95],
];

for (const [name, cart, expected] of cases) {
  const actual = total(cart);
  if (actual !== expected) process.exitCode = 1;
  console.log(actual === expected ? \`ok    \${name}\` : \`FAIL  \${name}: expected \${expected}, got \${actual}\`);
}
`,
};

export const BLOG = { 'posts/hello.md': '# Hello\n\nThe shop opens on Monday.\n' };

export function createRepository(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  // The user's own configuration may sign commits or run hooks, and a GIT_DIR of theirs would redirect them.
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: os.devNull, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, env, stdio: 'pipe' });
  git('init', '--initial-branch=main');
  git('config', 'user.name', 'Demo');
  git('config', 'user.email', 'demo@example.com');
  git('add', '.');
  git('commit', '--message=Start the project');
  return git;
}
