#!/usr/bin/env node
// The latchkey command, as npm installs it: it runs the program, and passes on its signals and its status.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { programPath } from "./program.js";

const wrongSettings = 2;

function fail(error: unknown): void {
  console.error(error instanceof Error ? error.message : error);
  process.exit(wrongSettings);
}

try {
  const child = spawn(programPath(), process.argv.slice(2), { stdio: "inherit" });
  const onTerminal = [0, 1, 2].some(isatty);
  for (const signal of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const) {
    // A terminal sends those of its keys to the program too, and a second Ctrl-C makes a test runner give up.
    const hasReachedIt = onTerminal && (signal === "SIGINT" || signal === "SIGQUIT");
    process.on(signal, () => hasReachedIt || child.kill(signal));
  }
  child.on("error", fail).on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
} catch (error) {
  fail(error);
}
