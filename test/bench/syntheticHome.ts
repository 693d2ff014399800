// Fills a Codex home with threads made by repeating real turns from the corpus, with new ids, times and words.
import fs from 'node:fs';
import path from 'node:path';
import { CORPUS, corpusThread } from '../unit/rollouts/corpus';
import { Dice, RARE_WORD } from './dice';
import { realText } from './realText';

type Format = 'paginated' | 'legacy';

/** The end of a turn: a place where a fork can leave. */
interface Cut {
  size: number;
  ordinal: number;
}

export interface SyntheticThread {
  id: string;
  file: string;
  format: Format;
  cwd: string;
  cuts: Cut[];
}

const YEAR_START = Date.UTC(2025, 0, 1);
const YEAR_MS = 365 * 86_400_000;
const iso = (time: number) => new Date(time).toISOString();

/** A real header, first turn and turn with a command and an edit, with `@NAME@` where the contents go. */
function template(version: string) {
  const { id, cwd, file, messages } = corpusThread('chat', version);
  const [header = '', ...turns] = fs
    .readFileSync(path.join(CORPUS, file), 'utf8')
    .split(/^(?=.*"type":"task_started")/m);
  const blank = (turn: number) => {
    const texts = messages.filter((each) => each.turn === turn).map((each) => JSON.stringify(each.text).slice(1, -1));
    return (turns[turn] ?? '')
      .replaceAll(id, '@THREAD@')
      .replaceAll(cwd ?? '', '@CWD@')
      .replaceAll(texts[0] ?? '', '@PROMPT@')
      .replaceAll(texts.at(-1) ?? '', '@ANSWER@')
      .replace(/toolonly\w+\\n/g, '@OUTPUT@');
  };
  return { header, opening: blank(0), work: blank(1) };
}

export class SyntheticHome {
  readonly threads: SyntheticThread[] = [];
  private readonly dice = new Dice();
  private readonly templates = { paginated: template('0.177.3'), legacy: template('0.149.0') };

  constructor(private readonly home: string) {}

  /** A year of threads: 70% paginated, 20% forks, 10% named, 5% exec runs and 3% archived, of 250 KB on average. */
  addThreads(count: number, meanSize = 225_000) {
    const { dice } = this;
    for (let index = 0; index < count; index++) {
      const recent = this.threads.slice(-30).filter((thread) => thread.cuts.length > 0);
      const parent = recent.length > 0 && dice.next() < 0.2 ? dice.pick(recent) : undefined;
      const rare = index === Math.floor(count / 2);
      const thread = this.addThread({
        createdAt: YEAR_START + Math.floor((YEAR_MS * index) / count),
        format: parent?.format ?? (dice.next() < 0.7 ? 'paginated' : 'legacy'),
        size: Math.min(dice.logNormal(meanSize, 1.4), 100e6),
        source: dice.next() < 0.05 && !rare ? 'exec' : 'cli',
        archived: dice.next() < 0.03 && !rare,
        lastWord: rare ? RARE_WORD : '',
        parent,
      });
      if (rare) thread.cuts.pop();
      const name = { id: thread.id, thread_name: dice.words(3), updated_at: iso(YEAR_START) };
      if (dice.next() < 0.1)
        fs.appendFileSync(path.join(this.home, 'session_index.jsonl'), `${JSON.stringify(name)}\n`);
    }
  }

  addToday(count: number, midnight: number) {
    for (let n = 0; n < count; n++) this.addThread({ createdAt: midnight + n, format: 'paginated', size: 250_000 });
  }

  /** One paginated thread of about that size, with a 5 MB line near its start. */
  addHugeThread(size: number) {
    return this.addThread({ createdAt: YEAR_START + YEAR_MS, format: 'paginated', size, firstOutput: 5e6 });
  }

  /** A thread with this many forks, of it and of each other, which share the turns evenly. */
  addFamily(forks: number, turns: number) {
    const plan = { format: 'paginated', size: 0, turns: Math.ceil(turns / (forks + 1)) } as const;
    const root = this.addThread({ ...plan, createdAt: YEAR_START });
    for (let n = 1; n <= forks; n++)
      this.addThread({ ...plan, createdAt: YEAR_START + n * 3_600_000, parent: this.dice.pick(this.threads) });
    return root;
  }

  /** A thread whose last turn has the rare word, a 79 MB `compacted` line and a prompt with a 27 MB inline image. */
  addLongLines() {
    const thread = this.addThread({ createdAt: YEAR_START, format: 'paginated', size: 1e6 });
    const image = (size: number) => ({ type: 'image', image_url: `data:image/png;base64,${'A'.repeat(size)}` });
    const turn_id = this.dice.uuid(YEAR_START);
    const item = { type: 'UserMessage', id: 'long', content: [image(27e6), { type: 'text', text: RARE_WORD }] };
    for (const [type, payload] of [
      ['event_msg', { type: 'task_started', turn_id }],
      ['event_msg', { type: 'item_completed', thread_id: thread.id, turn_id, item }],
      ['compacted', { message: '', replacement_history: [{ type: 'message', content: [image(79e6)] }] }],
      ['event_msg', { type: 'task_complete', turn_id }],
    ]) {
      fs.appendFileSync(thread.file, `${JSON.stringify({ timestamp: iso(YEAR_START), type, payload })}\n`);
    }
    return thread;
  }

  private addThread(plan: {
    createdAt: number;
    format: Format;
    size: number;
    source?: string;
    archived?: boolean;
    parent?: SyntheticThread;
    lastWord?: string;
    firstOutput?: number;
    /** The fewest that it has of its own. */
    turns?: number;
  }) {
    const { dice } = this;
    const { createdAt, format, parent } = plan;
    const id = dice.uuid(createdAt);
    const folder = plan.archived ? 'archived_sessions' : `sessions/${iso(createdAt).slice(0, 10).replaceAll('-', '/')}`;
    const file = path.join(
      this.home,
      folder,
      `rollout-${iso(createdAt).slice(0, 19).replaceAll(':', '-')}-${id}.jsonl`,
    );
    const cwd = parent?.cwd ?? `/home/dev/project-${Math.floor(40 * dice.next() ** 2)}`;
    const thread: SyntheticThread = { id, file, format, cwd, cuts: [] };
    const cut = parent && dice.pick(parent.cuts);
    const end = { size: 0, ordinal: cut?.ordinal ?? 0 };
    let clock = createdAt;

    fs.mkdirSync(path.dirname(file), { recursive: true });
    const descriptor = fs.openSync(file, 'w');
    const write = (data: string | Buffer) => {
      fs.writeFileSync(descriptor, data);
      end.size += Buffer.byteLength(data);
    };
    const addTurn = (text: string, outputSize = Math.min(dice.logNormal(8000, 1), 200_000), word = '') => {
      // Short, so that a thread has ended before the next can fork it.
      clock += 1000;
      write(this.render(text, thread, clock, end, outputSize, word));
      thread.cuts.push({ ...end });
    };

    const { header, opening, work } = this.templates[format];
    const line = { ...JSON.parse(header), timestamp: iso(createdAt) };
    const source = plan.source ?? 'cli';
    Object.assign(line.payload, {
      id,
      session_id: id,
      timestamp: iso(createdAt),
      cwd,
      source,
      forked_from_id: parent?.id,
    });
    if (format === 'paginated') line.ordinal = end.ordinal++;
    if (format === 'paginated' && parent && cut) {
      line.payload.forked_from_ordinal_exclusive = cut.ordinal;
      line.payload.history_base = {
        thread_id: parent.id,
        end_ordinal_exclusive: cut.ordinal,
        end_byte_offset: cut.size,
      };
    }
    write(`${JSON.stringify(line)}\n`);
    if (format === 'legacy' && parent && cut) write(fs.readFileSync(parent.file).subarray(0, cut.size));
    if (!parent) addTurn(opening);
    addTurn(work, plan.firstOutput);
    while (end.size < plan.size || thread.cuts.length < (plan.turns ?? 0)) addTurn(work);
    if (plan.lastWord) addTurn(work, 1000, plan.lastWord);
    fs.closeSync(descriptor);
    fs.utimesSync(file, clock / 1000, clock / 1000);
    this.threads.push(thread);
    return thread;
  }

  private render(text: string, thread: SyntheticThread, time: number, end: Cut, outputSize: number, word: string) {
    const { dice } = this;
    const values: Record<string, string> = {
      THREAD: thread.id,
      CWD: thread.cwd,
      PROMPT: realText(dice, 'prose', 30 + dice.below(150)),
      ANSWER: `${realText(dice, 'prose', 120 + dice.below(900))} ${word}`,
      OUTPUT: realText(dice, 'code', Math.floor(outputSize)),
    };
    const renamed = new Map<string, string>();
    const rename = (old: string) => {
      if (!renamed.has(old)) renamed.set(old, old.includes('-') ? dice.uuid(time) : dice.hex(16));
      return renamed.get(old) ?? old;
    };
    return text
      .replace(/[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<="(?:call|msg|rs|resp)_)[0-9a-f]{12,13}(?=")/g, rename)
      .replace(/^\{"timestamp":"[^"]+"/gm, `{"timestamp":"${iso(time)}"`)
      .replace(/"ordinal":\d+/g, () => `"ordinal":${end.ordinal++}`)
      .replace(/@([A-Z]+)@/g, (_, name) => values[name] ?? '');
  }
}
