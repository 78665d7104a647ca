import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  test as base,
  type Fixtures,
  type Page,
  type PlaywrightTestArgs,
  type PlaywrightTestOptions,
  type PlaywrightWorkerArgs,
  type PlaywrightWorkerOptions,
  type TestInfo,
} from "@playwright/test";
import { Client, isInRun, unmaskedWarning } from "./client.js";
import type { Latchkey, StorageState } from "./types.js";

export { expect } from "@playwright/test";
export type * from "./types.js";

// Both are in milliseconds.
const loginTimeout = 180_000; // for a saved login, apart from the test's own: it may wait for a 2FA code or another worker
const loginActionTimeout = 30_000; // so that a wrong password fails the sign-in well before that

const testStarts = new WeakMap<TestInfo, number>();

/** The fixture that `test` adds to Playwright's. */
export interface LatchkeyFixtures {
  /** The test's addresses, mail, secrets and logins. */
  latchkey: Latchkey;
}

/** Playwright's `test` with the `latchkey` fixture. Extend it, or join it to your own with `mergeTests`. */
export const test = base
  .extend<{ _latchkeyClock: undefined }>({
    // Playwright tells a test's timeout, but not how much of it has gone. An automatic fixture runs first.
    _latchkeyClock: [
      // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
      async ({}, use, testInfo) => {
        testStarts.set(testInfo, Date.now());
        await use(undefined);
      },
      { auto: true, box: true },
    ],
  })
  .extend<LatchkeyFixtures>({
    // eslint-disable-next-line no-empty-pattern -- as above
    latchkey: async ({}, use, testInfo) => {
      const began = testStarts.get(testInfo) ?? Date.now();
      const client = await open(testInfo, () => {
        const left = began + testInfo.timeout - Date.now();
        return testInfo.timeout === 0 ? Infinity : left > 0 ? left : testInfo.timeout; // afterEach has its own time
      });
      await use(client);
      await finish(client, testInfo, testInfo.status === "failed" || testInfo.status === "timedOut");
    },
  });

/** How to make a login in a browser, and how to tell whether it still works. */
export interface BrowserSteps {
  /** Signs in on a new page. It must not return before the site has set its cookies. */
  signIn: (fixtures: { page: Page; latchkey: Latchkey }) => Promise<void>;
  /** Asks the site, on a page that has the saved state, whether that is still signed in. */
  check: (fixtures: { page: Page }) => Promise<boolean>;
}

/**
 * Returns the argument for `test.use` that starts each test signed in. All workers, and later runs, share one
 * sign-in for each name. For a login of each worker's or test's own, give a function that returns the name.
 */
export function savedLogin(
  name: string | ((testInfo: TestInfo) => string),
  steps: BrowserSteps,
): Fixtures<object, object, PlaywrightTestArgs & PlaywrightTestOptions, PlaywrightWorkerArgs & PlaywrightWorkerOptions> {
  return {
    storageState: [
      async (
        { playwright, browser, contextOptions, actionTimeout, testIdAttribute, baseURL, clientCertificates, extraHTTPHeaders, httpCredentials, ignoreHTTPSErrors, locale, proxy, userAgent, viewport },
        use,
        testInfo,
      ) => {
        // The test's options reach new contexts by themselves only once this fixture has given its value.
        const options = { ...contextOptions, baseURL, clientCertificates, extraHTTPHeaders, httpCredentials, ignoreHTTPSErrors, locale, proxy, userAgent, viewport };
        playwright.selectors.setTestIdAttribute(testIdAttribute);

        let lastState: StorageState = { cookies: [], origins: [] };
        async function onPage<T>(storageState: StorageState, step: (page: Page) => Promise<T>): Promise<T> {
          const context = await browser.newContext({ ...options, storageState });
          try {
            context.setDefaultTimeout(actionTimeout || loginActionTimeout);
            const result = await step(await context.newPage());
            lastState = await context.storageState({ indexedDB: true });
            return result;
          } finally {
            await context.close();
          }
        }

        const deadline = Date.now() + loginTimeout;
        const latchkey = await open(testInfo, () => deadline - Date.now());
        let failed = true;
        try {
          await latchkey.login(typeof name === "string" ? name : name(testInfo), {
            signIn: async () => {
              await onPage({ cookies: [], origins: [] }, (page) => steps.signIn({ page, latchkey }));
              return lastState;
            },
            check: (state) => onPage(state, (page) => steps.check({ page })),
          });
          failed = false;
        } finally {
          await finish(latchkey, testInfo, failed);
        }
        await use(lastState); // as the check has left it, since that may have renewed a token
      },
      { scope: "test", timeout: loginTimeout },
    ],
  };
}

async function open(testInfo: TestInfo, timeLeft: () => number): Promise<Client> {
  if (!isInRun() && (await isFirstInThisRun(testInfo))) console.warn(unmaskedWarning);
  return Client.open({ timeLeft, step: (title, body) => base.step(title, body, { box: true }) });
}

/** Reports true to one caller among all workers, by a file in the folder that Playwright empties for each run. */
async function isFirstInThisRun({ project }: TestInfo): Promise<boolean> {
  try {
    await mkdir(project.outputDir, { recursive: true });
    await writeFile(join(project.outputDir, ".latchkey-warned"), "", { flag: "wx" });
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "EEXIST";
  }
}

/** Ends a client's calls, and attaches to a failed test what they had to say and the mail that came. */
async function finish(client: Client, testInfo: TestInfo, failed: boolean): Promise<void> {
  const unfinished = await client.close();
  if (!failed) return;
  const attachments = { "latchkey: unfinished": unfinished.join("\n"), "latchkey: mail": await client.listMail().catch(String) };
  for (const [title, body] of Object.entries(attachments)) {
    if (body) await testInfo.attach(title, { body, contentType: "text/plain" });
  }
}
