import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";

/** Returns the path of the latchkey program, which comes in a package for each platform. */
export function programPath(): string {
  const name = `@latchkey/latchkey-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/${process.platform === "win32" ? "latchkey.exe" : "latchkey"}`);
  } catch {
    throw new Error(
      `latchkey: the package ${name}, which holds the program, is not installed. Install it too, and do not ` +
        "omit optional dependencies. There is one for linux, darwin and win32, each on x64 and arm64.",
    );
  }
}

/** One run of the program. */
export interface Call {
  child: ChildProcessWithoutNullStreams;
  /** Settles once the program has ended. If it failed, the error has its explanation, which is masked. */
  ended: Promise<void>;
}

/** Starts the program. */
export function start(args: string[]): Call {
  const child = spawn(programPath(), args, { windowsHide: true });
  let messages = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (messages += text));
  child.stdin.on("error", () => undefined); // it has ended early, and its status says why
  const ended = new Promise<void>((resolve, reject) => {
    child.on("error", reject).on("close", (status, signal) => {
      if (status === 0) {
        process.stderr.write(messages);
        resolve();
      } else {
        reject(new Error(messages.trim() || `latchkey: the program ended with ${String(signal ?? status)}`));
      }
    });
  });
  return { child, ended };
}
