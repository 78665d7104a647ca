import { Client, isInRun, unmaskedWarning } from "./client.js";
import type { Latchkey } from "./types.js";

export type * from "./types.js";

/** Limits the waits of one test. */
export interface Options {
  /** How many milliseconds the test may yet take. A wait ends before that, and says what came close. */
  timeout?: number;
  /** Ends the calls that are under way, as the `signal` of a node:test or Vitest test does at its end. */
  signal?: AbortSignal;
}

let hasWarned = false;

/**
 * Returns latchkey's calls for a test outside Playwright, or for Cypress's tasks. Call it before the
 * application sends mail, since earlier mail is not seen. There is nothing to close.
 */
export async function createLatchkey({ timeout, signal }: Options = {}): Promise<Latchkey> {
  if (!isInRun() && !hasWarned) {
    hasWarned = true;
    console.warn(unmaskedWarning);
  }
  const deadline = timeout ? Date.now() + timeout : Infinity;
  const client = await Client.open({ timeLeft: () => deadline - Date.now(), step: (_, body) => body() });
  signal?.throwIfAborted();
  signal?.addEventListener("abort", () => void client.close(), { once: true });
  return client;
}
