import type { BrowserContext } from 'playwright-core';
import { expect, test as plainTest } from 'vitest';
import { bundlePanel, launchChromium, PanelPage } from './panelPage';

export async function usePanel(
  browser: BrowserContext,
  files: Map<string, Buffer>,
  use: (panel: PanelPage) => Promise<void>,
) {
  const panel = await PanelPage.open(browser, files);
  await use(panel);
  await panel.leave();
  expect(panel.faults).toEqual([]);
}

/** A test with a fresh panel. It also fails on any exception, CSP violation or request in the page. */
export const test = plainTest.extend<{ browser: BrowserContext; files: Map<string, Buffer>; panel: PanelPage }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
  files: [async ({}, use) => use(await bundlePanel()), { scope: 'file' }],
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: as above
    async ({}, use) => {
      const browser = await launchChromium();
      await use(browser);
      await browser.close();
    },
    { scope: 'worker' },
  ],
  panel: ({ browser, files }, use) => usePanel(browser, files, use),
});
