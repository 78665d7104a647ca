import { randomBytes } from "node:crypto";
import type { Page } from "@playwright/test";
import { expect, type Latchkey } from "@latchkey/latchkey/playwright";

const newName = () => "qa" + randomBytes(4).toString("hex");

async function submit(page: Page, fields: Record<string, string>): Promise<void> {
  for (const [name, value] of Object.entries(fields)) await page.locator(`input[name=${name}]`).fill(value);
  const answered = page.waitForEvent("load");
  await page.keyboard.press("Enter");
  await answered;
}

/** Makes an account and confirms it by mail, which signs it in. */
export async function signUp(page: Page, latchkey: Latchkey): Promise<{ email: string; link: string }> {
  const email = await latchkey.address();
  const password = await latchkey.secret("PASSWORD");
  await page.goto("/user/sign_up");
  await submit(page, { user_name: newName(), email, password, retype: password });
  const link = await latchkey.link(email);
  await page.goto(link);
  await submit(page, { password });
  await expect(page.getByText("Account has been activated")).toBeVisible();
  return { email, link };
}

/** Sets a new password by the emailed link, which signs the account in. */
export async function resetPassword(page: Page, latchkey: Latchkey, email: string, password: string): Promise<{ link: string }> {
  // Gitea sends a user name no second mail for three minutes, so the account takes a new one.
  await page.goto("/user/settings");
  await submit(page, { name: newName() });

  await page.context().clearCookies();
  await page.goto("/user/forgot_password");
  await submit(page, { email });
  const link = await latchkey.link(email);
  await page.goto(link);
  await submit(page, { password });
  await expect(page).toHaveURL("/");
  return { link };
}

/** Turns on 2FA for the account that is signed in. */
export async function enrol(page: Page, latchkey: Latchkey): Promise<{ key: string }> {
  await page.goto("/user/settings/security/two_factor/enroll");
  const key = (await page.getByText("Or enter the secret:").innerText()).split(": ")[1];
  await submit(page, { passcode: await latchkey.totp(key) });
  await expect(page.getByText("Your account has been successfully enrolled")).toBeVisible();
  return { key };
}

export async function signInAsAdmin(page: Page, latchkey: Latchkey): Promise<void> {
  await page.goto("/user/login");
  await submit(page, { user_name: "chief", password: await latchkey.secret("PASSWORD") });
  await submit(page, { passcode: await latchkey.secret("ADMIN_TOTP") });
}
