import { test } from "@latchkey/latchkey/playwright";
import { enrol, resetPassword, signUp } from "./gitea.js";

test("signs up", async ({ page, latchkey }) => {
  const { email } = await signUp(page, latchkey);
  await latchkey.noMail({ to: email, wait: 200 });
});

test("resets a password", async ({ page, latchkey }) => {
  const { email } = await signUp(page, latchkey);
  await resetPassword(page, latchkey, email, process.env.E2E_NEW_PASSWORD ?? "");
});

test("enrols an authenticator", async ({ page, latchkey }) => {
  await signUp(page, latchkey);
  await enrol(page, latchkey);
});
