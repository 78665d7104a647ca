// What the proxy does in Playwright's own process, where no page can reach.

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Frame} Frame */
/** @typedef {import("playwright-core").BrowserContext} Context */
/** @typedef {import("playwright-core").JSHandle<typeof import("./page.cjs")>} InPage */

/**
 * Loads page.cjs into a frame.
 * @param {Frame} frame
 * @param {string} source
 * @returns {Promise<InPage>}
 */
function load(frame, source) {
  return frame.evaluateHandle(source);
}

/**
 * @param {Page} page
 * @param {string} ref
 */
async function find(page, ref) {
  const locator = page.locator("aria-ref=" + ref);
  const element = (await locator.count()) > 0 ? await locator.elementHandle({ timeout: 30000 }) : null;
  const frame = await element?.ownerFrame();
  if (!element || !frame) throw new Error(`the browser did not find ${ref}`);
  return { locator, element, frame };
}

/** @param {string} url */
function originOf(url) {
  return url.split("/", 3).join("/");
}

/**
 * The frame's address is from the browser's record, and the kind of field from locators. A page can fool neither.
 * @param {Page} page
 * @param {{source: string, ref: string, snapshot: boolean, isCode: boolean, passwordLabel: string}} input
 */
async function describe(page, { source, ref, snapshot, isCode, passwordLabel }) {
  if (snapshot) await page.ariaSnapshot({ mode: "ai" });
  const { locator, element, frame } = await find(page, ref);
  const labelled = locator.and(page.getByRole("textbox", { name: new RegExp(passwordLabel, "i") }));
  const [url, inPage] = [frame.url(), await load(frame, source)];
  const [isField, hasType, hasLabel, { boxes, place, maxLength }] = await Promise.all([
    element.isVisible().then(async (isVisible) => isVisible && (await locator.locator(":scope:is(input, textarea, :read-write)").count()) > 0),
    locator.locator(":scope:is(input[type=password i])").count(),
    labelled.locator("input:scope").count(),
    inPage.evaluate((script, args) => script.describe(args.element, args), { element, isCode, passwordLabel }),
  ]);
  await Promise.all([element.dispose(), inPage.dispose()]);
  const hasOtherFrames = page.frames().some((other) => originOf(other.url()) !== originOf(url));
  return { url, isField, isPassword: hasType + hasLabel > 0, boxes, place, maxLength, hasOtherFrames };
}

/**
 * @param {Page} page
 * @param {{source: string, ref: string, text: string, isCode: boolean, inBoxes: boolean}} input
 */
async function type(page, { source, ref, ...typing }) {
  const { element, frame } = await find(page, ref);
  const inPage = await load(frame, source);
  await inPage.evaluate((script, args) => script.type(args.element, args), { element, ...typing });
}

/**
 * @param {Page} page
 * @param {{source: string}} input
 */
async function look(page, { source }) {
  const loaded = page.frames().filter((frame) => frame.url() !== ""); // a lazy frame would never answer
  const views = await Promise.all(
    loaded.map(async (frame) => {
      try {
        return await (await load(frame, source)).evaluate((script) => script.look());
      } catch (error) {
        if (frame.isDetached()) return { text: "", hasSquare: false };
        throw error;
      }
    }),
  );
  return { text: views.map((view) => view.text).join("\n"), hasSquare: views.some((view) => view.hasSquare) };
}

/** @param {Page} page */
async function photograph(page) {
  const clip = { x: 0, y: 0, width: 4000, height: 10000 }; // as much as the reader of QR codes takes
  return (await page.screenshot({ fullPage: true, clip, scale: "css", timeout: 30000 })).toString("base64");
}

/**
 * Where the context that has the saved login is noted. The note ends with the context, so a browser that was
 * started anew has none, and a tab with an isolated context of its own is not taken for it.
 * @param {Page} page
 */
function noteOf(page) {
  return /** @type {{latchkeyContext?: Context}} */ (page.context().browser() ?? page.context());
}

/** @param {Page} page */
function hasLogin(page) {
  return Boolean(noteOf(page).latchkeyContext);
}

/**
 * @param {Page} page
 * @param {{state: Awaited<ReturnType<Context["storageState"]>> | null}} input
 */
async function restoreLogin(page, { state }) {
  const [note, context] = [noteOf(page), page.context()];
  note.latchkeyContext = context;
  context.once("close", () => delete note.latchkeyContext);
  if (!state) return;
  // Restoring wipes the cookies that a persistent profile has of other sites, even when it fails.
  const others = (await context.cookies()).filter((cookie) => !state.cookies.some((saved) => saved.domain === cookie.domain));
  await context.setStorageState(state).finally(() => context.addCookies(others));
}

/** @param {Page} page */
async function readLogin(page) {
  return (await noteOf(page).latchkeyContext?.storageState({ indexedDB: true, credentials: true })) ?? null;
}

module.exports = { describe, type, look, photograph, hasLogin, restoreLogin, readLogin };
