import type { Page } from "@playwright/test";
import { expect, test } from "@latchkey/latchkey/playwright";

/** Fills in the page's form, sends it, and waits for the page that has the given heading. */
async function submit(page: Page, fields: Record<string, string>, next: string): Promise<void> {
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
  await page.getByRole("button", { name: "Continue" }).click();
  await expect(page.getByRole("heading")).toHaveText(next);
}

test("signs up, confirms by mail and signs in with an authenticator", async ({ page, latchkey }) => {
  const email = await latchkey.address();
  const password = await latchkey.secret("PASSWORD");
  await page.goto("/signup");
  await submit(page, { email, password }, "Check your mail");
  await page.goto(await latchkey.link(email));

  const key = (await page.getByRole("link", { name: "Scan this" }).getAttribute("href")) ?? "";
  await submit(page, { code: await latchkey.totp(key) }, "Sign in");

  await submit(page, { email, password }, "Enter the code from your mail");
  await submit(page, { code: await latchkey.code(email) }, "Enter the code from your authenticator");
  await submit(page, { code: await latchkey.totp(key) }, "Welcome back"); // a new code: the shop takes each once
});
