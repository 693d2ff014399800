// A scratch Codex home with sample threads, for `npm start`, editor tests and screenshots.
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';
import { editorEnvironment } from '../../support/editorEnvironment';
import { PINNED_CODEX, PROJECT_ROOT, scratchCodex } from '../../support/scratchCodex';
import { startScriptedModel } from '../../support/scriptedModel';
import { scriptAgents } from './agentScript';
import { BLOG, createRepository, SHOP } from './projects';
import { createSampleThreads } from './sampleThreads';
import { scriptDemo } from './script';
import { scriptTasks } from './taskScript';

export const CONFIG = `model = "scripted-demo"
model_reasoning_effort = "medium"
sandbox_mode = "workspace-write"
approval_policy = "on-request"
tools.update_plan.enabled = true`;

export type Demo = Awaited<ReturnType<typeof startDemo>>;

/** The extension's code is bundled first, because `npm start` cannot load the ES modules that it imports. */
async function load<Module>(name: string, folder: string): Promise<Module> {
  const outfile = path.join(folder, `${name}.cjs`);
  await build({
    entryPoints: [path.join(PROJECT_ROOT, `test/tools/demo/${name}.ts`)],
    outfile,
    bundle: true,
    platform: 'node',
  });
  return createRequire(outfile)(outfile);
}

/** It takes some seconds, so only `npm start` and the test of the board add it. */
export async function addDayOfWork(demo: Demo) {
  await (await load<typeof import('./dayOfWork')>('dayOfWork', demo.scratch.root)).addDayOfWork(demo, PINNED_CODEX);
}

export async function startDemoModel() {
  const model = await startScriptedModel();
  scriptDemo(model);
  scriptTasks(model);
  scriptAgents(model);
  return model;
}

/** Pass the result's `folder` and `env` to an editor. */
export async function startDemo() {
  const model = await startDemoModel();
  const scratch = scratchCodex(model.url, CONFIG);
  process.on('exit', scratch.remove);
  const close = async () => {
    await model.close();
    process.off('exit', scratch.remove);
    scratch.remove();
  };

  try {
    const blog = path.join(scratch.env.HOME, 'blog');
    const git = createRepository(scratch.project, SHOP);
    createRepository(blog, BLOG);
    const env = editorEnvironment(scratch);
    const record = (await load<typeof import('./turnRecorder')>('turnRecorder', scratch.root)).turnRecorder(
      scratch.home,
      env,
    );
    const threads = await createSampleThreads(env, scratch.project, blog, record);
    git('commit', '--all', '--message=Apply a discount once');
    return { model, scratch, folder: scratch.project, env, threads, close };
  } catch (error) {
    await close();
    throw error;
  }
}
