import { expect, savedLogin, test } from "@latchkey/latchkey/playwright";
import { signInAsAdmin } from "./gitea.js";

const admin = savedLogin("admin", {
  signIn: ({ page, latchkey }) => signInAsAdmin(page, latchkey),
  check: async ({ page }) => (await page.request.get("/user/settings", { maxRedirects: 0 })).ok(),
});

test.use(admin);

for (const path of ["/-/admin/users", "/-/admin/orgs", "/-/admin/repos", "/-/admin/emails", "/user/settings"]) {
  test(`opens ${path}`, async ({ page }) => {
    await page.goto(path);
    await expect(page).toHaveURL(path);
  });
}

test("is signed in without a page too", async ({ request }) => {
  await expect(await request.get("/-/admin", { maxRedirects: 0 })).toBeOK();
});
