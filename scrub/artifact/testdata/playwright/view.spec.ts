// Opens the cleaned artifacts of signin.spec.ts in Playwright's own viewers.
import { expect, test } from '@playwright/test';

test('the report and the traces open', async ({ page }) => {
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));

  await page.goto('/report/index.html');
  const report = page.url();
  await page.getByRole('link', { name: 'signs in' }).click();
  await expect(page.getByText('toHaveValue').first()).toBeVisible();
  await expect(page.getByText('Received: "••••').first()).toBeVisible();
  const copyInReport = await page.getByRole('link', { name: 'View Trace' }).first().getAttribute('href');

  // The report's copy of the trace has its screen frames, and the other has lost them.
  for (const trace of [copyInReport, `trace/index.html?trace=${process.env.TRACE_URL ?? ''}`]) {
    await page.goto(new URL(trace ?? '', report).href);
    await expect(page.getByRole('treeitem', { name: /Fill "(•••• )+••••"/ })).toBeVisible();
    await page.getByRole('treeitem', { name: 'Fill "••••"' }).last().click();
    await page.getByRole('tab', { name: 'After' }).click();
    const snapshot = page.frameLocator('iframe.snapshot-visible');
    await expect(snapshot.getByText('Welcome back')).toBeVisible();
    await expect(snapshot.getByLabel('Password')).toHaveValue('••••');

    await page.getByRole('treeitem', { name: 'Click' }).click();
    await page.getByRole('tab', { name: 'Network' }).click();
    await page.getByText('profile', { exact: true }).first().click();
    await expect(page.getByText('Bearer ••••')).toBeVisible();
    await expect(page.getByText('lang=en').first()).toBeVisible();
  }
  expect(errors).toEqual([]);
});
