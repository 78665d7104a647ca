import { appendFileSync } from "node:fs";
import { test } from "@latchkey/latchkey/playwright";
import { enrol, resetPassword, signUp } from "./gitea.js";

// This test fails on purpose, and spills each kind of credential on the way. It declares none of them. It
// lists them in the file TRUTH, for a search that does not depend on latchkey.
test("is careless", async ({ page, latchkey }) => {
  test.setTimeout(300_000);
  page.setDefaultTimeout(30_000);
  async function note(...values: (string | null)[]): Promise<void> {
    const sessions = (await page.context().cookies()).filter((cookie) => ["i_like_gitea", "_csrf"].includes(cookie.name));
    appendFileSync(process.env.TRUTH ?? "", [...values, ...sessions.map((cookie) => cookie.value), ""].join("\n"));
  }

  const { email, link: activation } = await signUp(page, latchkey);
  await note(new URL(activation).searchParams.get("code"));
  const { link: reset } = await resetPassword(page, latchkey, email, process.env.E2E_NEW_PASSWORD ?? "");
  await note(new URL(reset).searchParams.get("code"));
  const { key } = await enrol(page, latchkey);
  console.log("careless with", await latchkey.secret("PASSWORD"), process.env.E2E_NEW_PASSWORD, activation, reset, key);

  await page.goto("/user/settings/applications");
  await page.getByLabel("Token Name").fill("careless");
  await page.locator('input[value="read:user"]').check();
  await page.getByRole("button", { name: "Generate Token" }).click();
  const token = (await page.locator(".flash-info").innerText()).trim();
  await note(key, token);

  // The error of a request has its headers, in the call log.
  await page.request.get("/api/v1/missing", { headers: { authorization: `token ${token}` }, failOnStatusCode: true });
});
