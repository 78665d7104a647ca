// A test that fails on purpose, after it has left its credentials wherever Playwright keeps them.
import { expect, test } from '@playwright/test';

const password = process.env.PASSWORD ?? '';

test.use({
  trace: 'on',
  screenshot: 'on',
  contextOptions: { recordHar: { path: 'out/network.har' } },
});

test('signs in', async ({ page, context }, info) => {
  await page.goto('/');
  await page.getByLabel('Note').fill(process.env.WEAK ?? '');
  await page.getByLabel('Password').fill(password);
  await page.getByRole('button').click();
  await expect(page.getByText('Welcome back')).toBeVisible();

  await page.request.post('/api', { data: { password } });
  await context.storageState({ path: 'out/state.json' });
  console.log('signed in with', password, await context.cookies());
  await info.attach('typed', { body: Buffer.from(password), contentType: 'application/octet-stream' });

  await page.getByLabel('Password').fill(password);
  // The message marks where the two values differ, which puts colour codes inside the password.
  await expect(page.getByLabel('Password')).toHaveValue(password.slice(0, 6), { timeout: 1000 });
});
