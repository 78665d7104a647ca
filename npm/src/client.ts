import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { start, type Call } from "./program.js";
import type { Latchkey, LoginSteps, Mail, MailQuery, StorageState } from "./types.js";

// All times are in milliseconds.
const mailWait = 30_000;
const noMailWait = 3_000;
const codeWait = 120_000;
const reportTime = 5_000; // is kept free at the end of a test, to say why a wait failed
const markPatience = 5_000; // for the mailbox to say where it stands, as a test begins

export const unmaskedWarning =
  'latchkey: nothing is being masked. To keep secrets out of logs, traces and reports, run the tests under "latchkey run".';

/** Reports whether `latchkey run` stands above this process. */
export function isInRun(): boolean {
  return Boolean(process.env.LATCHKEY_RUN);
}

/** What a test runner can do for a client. */
export interface Runner {
  /** Returns how long the test may yet take. */
  timeLeft(): number;
  /** Runs a call as a step of the test's report. */
  step<T>(title: string, body: () => Promise<T>): Promise<T>;
}

/** A line of `latchkey login converse`. */
type LoginRequest = { step: "signIn" } | { step: "check" | "done"; state: StorageState };

/** Turns each call into a run of the program, which has all the logic. */
export class Client implements Latchkey {
  readonly #runner: Runner;
  readonly #began = Date.now();
  readonly #addresses = new Set<string>();
  readonly #calls = new Set<Call>();
  #mark: string | undefined;
  #closed = false;

  private constructor(runner: Runner) {
    this.#runner = runner;
  }

  /** Returns a client that sees only the mail from now on. */
  static async open(runner: Runner): Promise<Client> {
    const client = new Client(runner);
    const patience = setTimeout(() => void client.#stopCalls(), Math.min(markPatience, runner.timeLeft() / 4));
    client.#mark = await client.#run(["mail", "mark"]).catch(() => undefined); // the time serves
    clearTimeout(patience);
    return client;
  }

  /** Ends the calls that are under way and refuses later ones. Returns what those had to say, such as near misses. */
  close(): Promise<string[]> {
    this.#closed = true;
    return this.#stopCalls();
  }

  /** Returns the mail that came to the test's addresses, masked, or "" if there is none. */
  async listMail(): Promise<string> {
    if (this.#addresses.size === 0) return "";
    return answerOf(start(["mail", "list", ...[...this.#addresses].map((address) => `--to=${address}`)]));
  }

  address(): Promise<string> {
    return this.#runner.step("latchkey.address", async () => {
      const address = await this.#run(["mail", "address"]);
      this.#addresses.add(address);
      return address;
    });
  }

  code(address: string): Promise<string> {
    return this.#runner.step("latchkey.code", () => this.#waitForMail({ to: address }, "--code"));
  }

  link(address: string): Promise<string> {
    return this.#runner.step("latchkey.link", () => this.#waitForMail({ to: address }, "--link"));
  }

  mail(query: MailQuery): Promise<Mail> {
    return this.#runner.step("latchkey.mail", async () => JSON.parse(await this.#waitForMail(query, "--json")) as Mail);
  }

  noMail(query: MailQuery): Promise<void> {
    return this.#runner.step("latchkey.noMail", async () => {
      const wait = query.wait ?? noMailWait;
      if (this.#fit(wait) < wait) throw new Error(`latchkey: the test's timeout leaves no ${duration(wait)} to see that no mail comes`);
      await this.#run(["mail", "none", "--once", ...this.#filters(query), `--wait=${duration(wait)}`]);
    });
  }

  secret(name: string): Promise<string> {
    return this.#runner.step("latchkey.secret", async () => {
      const secrets = JSON.parse(await this.#run(["secret", "list", "--json"])) as { name: string; kind: string }[];
      const found = secrets.find((secret) => secret.name === name) ?? secrets.find((secret) => secret.name === name.replace(/[-.]/g, "_"));
      if (!found) {
        const names = secrets.map((secret) => secret.name);
        throw new Error(`latchkey: there is no secret ${name}: set LATCHKEY_SECRET_${name}. The secrets are ${JSON.stringify(names)}`);
      }
      if (found.kind === "totp") return this.#waitForCode(found.name);
      const value = process.env[`LATCHKEY_SECRET_${found.name}`] ?? "";
      await this.#mask([value]); // the run has not seen a variable that a config file has loaded
      return value;
    });
  }

  totp(key: string): Promise<string> {
    return this.#runner.step("latchkey.totp", () => this.#waitForCode("-", key));
  }

  mask(...values: string[]): Promise<void> {
    return this.#runner.step("latchkey.mask", () => this.#mask(values));
  }

  smtpAddr(): Promise<string> {
    return this.#runner.step("latchkey.smtpAddr", () => {
      const address = process.env.SMTP_ADDR;
      if (address) return Promise.resolve(address);
      return Promise.reject(new Error('latchkey: there is no fake mail server: run the tests under "latchkey run --inbox"'));
    });
  }

  login(name: string, steps: LoginSteps): Promise<StorageState> {
    return this.#runner.step("latchkey.login", async () => {
      const { child, ended } = this.#start(["login", "converse", "--", name]);
      let state: StorageState | undefined;
      let failure: { error: unknown } | undefined;
      for await (const line of createInterface({ input: child.stdout })) {
        const request = JSON.parse(line) as LoginRequest;
        if (request.step === "done") {
          state = request.state;
          break;
        }
        let answer: { state: StorageState } | { good: boolean } | { error: string };
        try {
          answer = request.step === "signIn" ? { state: await steps.signIn() } : { good: await steps.check(request.state) };
        } catch (error) {
          failure = { error };
          answer = { error: String(error) };
        }
        child.stdin.write(JSON.stringify(answer) + "\n");
      }
      child.stdout.resume();
      await ended.catch((error: unknown) => {
        throw failure ? failure.error : error; // a step's own error has the stack that helps
      });
      if (!state) throw new Error("latchkey: the program gave no login");
      return state;
    });
  }

  saveLogin(name: string, state: StorageState): Promise<void> {
    return this.#runner.step("latchkey.saveLogin", async () => {
      await this.#run(["login", "save", "--", name], JSON.stringify(state));
    });
  }

  #waitForMail(query: MailQuery, part: string): Promise<string> {
    return this.#run(["mail", "wait", "--once", part, ...this.#filters(query), `--wait=${duration(this.#fit(query.wait ?? mailWait))}`]);
  }

  #waitForCode(name: string, key?: string): Promise<string> {
    return this.#run(["totp", "--once", `--wait=${duration(this.#fit(codeWait))}`, "--", name], key);
  }

  async #mask(values: string[]): Promise<void> {
    if (!isInRun()) return;
    for (const value of values) await this.#run(["mask"], value);
  }

  /** Returns the flags for a query. A `to` that is given but undefined is refused, or it would match every test's mail. */
  #filters(query: MailQuery): string[] {
    if ("to" in query && !query.to) throw new Error("latchkey: the address to which the mail should come is empty");
    if (query.to) this.#addresses.add(query.to);
    const filters = { to: query.to, from: query.from, subject: query.subject, body: query.body, after: query.after, since: query.since };
    if (query.after === undefined && query.since === undefined) {
      if (this.#mark) filters.after = this.#mark;
      else filters.since = Date.now() - this.#began + 1;
    }
    return Object.entries(filters).flatMap(([flag, value]) =>
      value === undefined ? [] : `--${flag}=${typeof value === "number" ? duration(value) : value}`,
    );
  }

  /** Shortens a wait so that it ends before the test does. */
  #fit(wait: number): number {
    const left = this.#runner.timeLeft();
    return Math.max(0, Math.min(wait, left - Math.min(reportTime, left / 3)));
  }

  #start(args: string[]): Call {
    if (this.#closed) throw new Error("latchkey: the test has ended");
    const call = start(args);
    const forget = () => this.#calls.delete(call);
    this.#calls.add(call);
    call.ended.then(forget, forget);
    return call;
  }

  async #run(args: string[], input?: string): Promise<string> {
    return answerOf(this.#start(args), input);
  }

  async #stopCalls(): Promise<string[]> {
    const calls = [...this.#calls];
    for (const { child } of calls) child.kill();
    const results = await Promise.allSettled(calls.map((call) => call.ended));
    return results.flatMap((result) => (result.status === "rejected" ? (result.reason as Error).message : []));
  }
}

/** Gives a call its input, and returns its output without the line end. A secret goes in as input, never as an argument. */
async function answerOf({ child, ended }: Call, input = ""): Promise<string> {
  child.stdin.end(input);
  const [output] = await Promise.all([text(child.stdout), ended]);
  return output.replace(/\n$/, "");
}

function duration(milliseconds: number): string {
  return `${Math.round(milliseconds).toString()}ms`;
}
