// Nothing here runs a script. It is read only if its text alone fixes which calls it makes, and with what arguments.
import { type AnyNode, type CallExpression, type ForStatement, parse } from 'acorn';
import {
  type Call,
  FIELDS,
  isPlain,
  Joined,
  Json,
  joined,
  memberOf,
  type Print,
  Promised,
  Returned,
  uncertain,
} from './scriptValue';

type Node = AnyNode | null | undefined;

const TOOLS = ['exec_command', 'shell_command', 'write_stdin', 'apply_patch', 'update_plan'];
const COMPARISONS = ['===', '!==', '==', '!=', '<', '>', '<=', '>=', '&&', '||'];
/** Loops within loops could otherwise hold up the editor. */
const MOST_STEPS = 10_000;

/** Finds a script's calls and prints. Throws at anything that it does not understand. */
export class Reading {
  readonly calls: Call[] = [];
  readonly prints: Print[] = [];
  private variables = new Map<string, unknown>();
  private readonly unawaited = new Set<Promised>();
  private conditions = 0;
  private steps = 0;

  constructor(source: string) {
    for (const statement of parse(source, { ecmaVersion: 'latest', sourceType: 'module' }).body) this.read(statement);
    // Codex drops a call that is still pending when its script ends.
    if (this.unawaited.size > 0) uncertain();
  }

  private read(node: Node): void {
    this.step();
    if (!node || node.type === 'EmptyStatement') return;
    if (node.type === 'ExpressionStatement') this.valueOf(node.expression);
    else if (node.type === 'VariableDeclaration' && node.kind !== 'var') {
      for (const { id, init } of node.declarations) this.bind(id, this.valueOf(init));
    } else if (node.type === 'BlockStatement') {
      this.within([], [], () => node.body.map((statement) => this.read(statement)));
    } else if (node.type === 'ForOfStatement' && node.left.type === 'VariableDeclaration' && !node.await) {
      const names = node.left.declarations.map(({ id }) => id);
      for (const each of this.listOf(node.right)) this.within(names, [each], () => this.read(node.body));
    } else if (node.type === 'ForStatement') {
      this.readCountingLoop(node);
    } else if (node.type === 'IfStatement') {
      this.conditions++;
      this.readCondition(node.test);
      this.read(node.consequent);
      this.read(node.alternate);
      this.conditions--;
    } else uncertain();
  }

  /** Reads `for (let i = 0; i < n; i++)`. Its body cannot change `i` or `n`, as no assignment is understood. */
  private readCountingLoop({ init, test, update, body }: ForStatement): void {
    const [counter, other] = init?.type === 'VariableDeclaration' && init.kind === 'let' ? init.declarations : [];
    if (!counter || other || test?.type !== 'BinaryExpression' || update?.type !== 'UpdateExpression') uncertain();
    const name = nameOf(counter.id);
    if (`${nameOf(test.left)}${test.operator}${nameOf(update.argument)}${update.operator}` !== `${name}<${name}++`)
      uncertain();
    if (test.right.type !== 'Literal' && !nameOf(test.right).endsWith('.length')) uncertain();
    const [from, to] = [this.valueOf(counter.init), this.valueOf(test.right)];
    if (typeof from !== 'number' || typeof to !== 'number') uncertain();
    for (let at = from; at < to; at++) this.within([counter.id], [at], () => this.read(body));
  }

  /** A condition is not decided, but only checked for effects. What was printed shows which way it went. */
  private readCondition(node: AnyNode): void {
    if (node.type === 'UnaryExpression' && node.operator === '!') this.readCondition(node.argument);
    else if ('operator' in node && 'left' in node && COMPARISONS.includes(node.operator)) {
      this.readCondition(node.left);
      this.readCondition(node.right);
    } else this.valueOf(node);
  }

  private valueOf(node: Node): unknown {
    this.step();
    switch (node?.type) {
      case 'Literal':
        return node.value instanceof Object ? uncertain() : node.value;
      case 'TemplateLiteral':
        return joined(
          node.quasis.flatMap(({ value, tail }, at) => [value.cooked, tail ? '' : this.valueOf(node.expressions[at])]),
        );
      case 'BinaryExpression':
        return node.operator === '+' ? sum(this.valueOf(node.left), this.valueOf(node.right)) : uncertain();
      case 'ArrayExpression':
        return node.elements.map((element) => this.valueOf(element));
      case 'ObjectExpression':
        return Object.fromEntries(node.properties.flatMap((property) => this.entriesOf(property)));
      case 'Identifier':
        if (node.name === 'undefined') return undefined;
        return this.variables.has(node.name) ? this.variables.get(node.name) : uncertain();
      case 'MemberExpression':
        return memberOf(this.valueOf(node.object), node.computed ? this.valueOf(node.property) : nameOf(node.property));
      case 'AwaitExpression':
        return this.awaited(this.valueOf(node.argument));
      case 'CallExpression':
        return this.resultOf(node);
      default:
        return uncertain();
    }
  }

  private entriesOf(node: AnyNode): [string, unknown][] {
    if (node.type === 'Property') return [[keyOf(node), this.valueOf(node.value)]];
    const spread = node.type === 'SpreadElement' ? this.valueOf(node.argument) : uncertain();
    if (spread instanceof Returned) return FIELDS.map((field) => [field, memberOf(spread, field)]);
    return isPlain(spread) ? Object.entries(spread) : uncertain();
  }

  private resultOf({ callee, arguments: [first, second] }: CallExpression): unknown {
    const method = callee.type === 'MemberExpression' && !callee.computed ? nameOf(callee.property) : null;
    if (callee.type === 'MemberExpression' && (method === 'map' || method === 'forEach')) {
      if (first?.type !== 'ArrowFunctionExpression' || first.async) return uncertain();
      const { params, body } = first;
      const results = this.listOf(callee.object).map((each, index) =>
        this.within(params, [each, index], () =>
          body.type === 'BlockStatement' ? this.read(body) : this.valueOf(body),
        ),
      );
      return method === 'map' ? results : undefined;
    }
    if (callee.type === 'MemberExpression' && method === 'join') {
      const [list, separator] = [this.listOf(callee.object), this.valueOf(first)];
      return joined(list.flatMap((each, at) => (at === 0 ? [each ?? ''] : [separator, each ?? ''])));
    }
    if (second && this.valueOf(second) !== null) return uncertain();
    const name = nameOf(callee);
    if (this.variables.has(name.replace(/\..*/, ''))) return uncertain();
    switch (name) {
      case 'text':
        this.prints.push({ value: this.valueOf(first), optional: this.conditions > 0 });
        return undefined;
      case 'JSON.stringify': {
        const value = this.valueOf(first);
        return typeof value === 'string' ? joined([JSON.stringify(value)]) : new Json(value);
      }
      case 'Promise.all':
        return this.promise(this.listOf(first).map((each) => this.awaited(each)));
      case 'Promise.allSettled':
        return this.promise(this.listOf(first).map((each) => this.settled(this.awaited(each))));
      default:
        return this.call(TOOLS.find((each) => name === `tools.${each}`) ?? uncertain(), this.valueOf(first));
    }
  }

  private call(name: string, given: unknown): Promised {
    if (this.conditions > 0 || !this.isConstant(given)) uncertain();
    const call = { name, given };
    this.calls.push(call);
    return this.promise(new Returned(call));
  }

  /** If a command was rejected, its result is missing from what is printed. Nothing would tell that of a patch. */
  private settled(value: unknown): unknown {
    const isCommand = value instanceof Returned && /command|stdin/.test(value.call.name);
    return isCommand ? { status: 'fulfilled', value } : uncertain();
  }

  private promise(value: unknown): Promised {
    const promise = new Promised(value);
    this.unawaited.add(promise);
    return promise;
  }

  private awaited(value: unknown): unknown {
    if (this.conditions > 0) uncertain();
    if (!(value instanceof Promised)) return value;
    this.unawaited.delete(value);
    return value.of;
  }

  private listOf(node: Node): unknown[] {
    const value = this.valueOf(node);
    return Array.isArray(value) ? value : uncertain();
  }

  private isConstant(value: unknown): boolean {
    this.step();
    return isPlain(value) ? Object.values(value).every((each) => this.isConstant(each)) : !(value instanceof Object);
  }

  private bind(pattern: Node, value: unknown): void {
    if (pattern?.type === 'ArrayPattern') {
      for (const [at, element] of pattern.elements.entries()) if (element) this.bind(element, memberOf(value, at));
    } else if (pattern?.type === 'ObjectPattern') {
      for (const each of pattern.properties)
        this.bind('value' in each ? each.value : null, memberOf(value, keyOf(each)));
    } else this.variables.set(pattern?.type === 'Identifier' ? pattern.name : uncertain(), value);
  }

  /** Reads something in a scope of its own, in which these names have these values. */
  private within<T>(names: AnyNode[], values: unknown[], read: () => T): T {
    const outer = this.variables;
    this.variables = new Map(outer);
    for (const [at, name] of names.entries()) this.bind(name, memberOf(values, at));
    const result = read();
    this.variables = outer;
    return result;
  }

  private step(): void {
    if (++this.steps > MOST_STEPS) uncertain();
  }
}

function sum(left: unknown, right: unknown): unknown {
  if (typeof left === 'number' && typeof right === 'number') return left + right;
  const isText = (value: unknown): boolean => typeof value === 'string' || value instanceof Joined;
  return isText(left) || isText(right) ? joined([left, right]) : uncertain();
}

function keyOf(node: AnyNode): string {
  if (node.type !== 'Property' || node.computed) return uncertain();
  return node.key.type === 'Literal' ? String(node.key.value) : nameOf(node.key);
}

/** A name such as `text` or `tools.exec_command`. */
function nameOf(node: AnyNode): string {
  if (node.type === 'MemberExpression' && !node.computed) return `${nameOf(node.object)}.${nameOf(node.property)}`;
  return node.type === 'Identifier' ? node.name : uncertain();
}
