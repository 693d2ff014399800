import { expect } from 'vitest';
import { addExtras, EXTRAS } from '../tools/demo/extras';
import { panelOf, shoot, startThread, test } from './editorTest';

test("the demo's MCP server, sub-agent, hook, Plan mode, review, side question, quota and goal all work", async ({
  demo,
  editor,
}) => {
  await addExtras(demo);
  const panel = panelOf(editor);
  const idle = () => panel.button('Send').waitFor();
  await startThread(editor, EXTRAS.form);
  await panel.shows('desk.file_ticket {');
  await shoot(editor, 'mcp approval');
  await panel.button('Allow for This Session').press('Enter');
  await panel.getByRole('textbox', { name: 'Summary' }).fill('Tax is wrong');
  await panel.getByRole('textbox', { name: 'Summary' }).press('Enter');
  await panel.shows('"Team" must be filled in');
  await panel.getByRole('radio', { name: 'Payments' }).press('Space');
  await shoot(editor, 'mcp form');
  await panel.button('Submit').press('Enter');
  await panel.shows(`Finished ${EXTRAS.form}`);
  expect(demo.model.requests.at(-1)?.toolOutputs[0]).toMatch(/Tax is wrong.*payments/);
  await idle();
  await panel.submit(EXTRAS.chart);
  await expect
    .poll(() => panel.getByRole('img', { name: 'Result 1' }).evaluate((image) => image.naturalWidth))
    .toBe(120);
  await idle();
  await panel.submit(EXTRAS.subagent);
  await panel.shows('Asked by the sub-agent');
  await editor.setTheme('light');
  await shoot(editor, 'image and sub-agent');
  await panel.button('Decline').click();
  await idle();

  await panel.button('Plan').click();
  await panel.button('Plan mode').waitFor();
  await panel.submit(EXTRAS.plan);
  await panel.button('Implement in a Fork').waitFor();
  await shoot(editor, 'proposed plan');
  await panel.button('Implement').click();
  await panel.shows('as far as I can help');
  await panel.button('Plan').waitFor();
  await idle();
  await panel.submit(EXTRAS.hook);
  await panel.shows('Not sent: A hook blocked the message: Do not send passwords.');
  await panel.submit(EXTRAS.quota);
  await panel.shows(/5 h limit 88% used, resets/);
  await idle();

  await editor.runCommand('Codex Threads: Ask a Side Question…');
  await editor.answerInput('Ask about', 'Why cents?');
  await panel.shows('You said: “Why cents?”');
  await editor.runCommand('Codex Threads: Ask Codex to Review…');
  await editor.pick(/Uncommitted/);
  const finding = panel.getByRole('link', { name: 'cart.js:12-13' });
  await finding.waitFor();
  await idle();
  await editor.runCommand('Codex Threads: Set or Change Goal…');
  await editor.answerInput('Goal of', 'Make every test pass');
  await panel.shows('working towards the goal');
  await panel.button('Stop').click();
  await panel.button('Resume Goal').waitFor();
  await editor.setTheme('dark');
  await shoot(editor, 'review, side question, quota and goal');
  await finding.click();
  await editor.page.getByText('Ln 12, Col 1').waitFor();
});
