#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT, reportError } from "./exit.js";
import { claimStreams, flush } from "./output.js";
import { createProgram } from "./program.js";

let exitCode: number = EXIT.done;
const program = createProgram((code) => {
  exitCode = code;
});

/** Users' tools may have left timers and sockets open, so the process cannot be left to end by itself. */
async function exit(code: number): Promise<never> {
  process.exit((await flush()) ? code : EXIT.failed);
}

async function fail(error: unknown): Promise<never> {
  const isHelp = error instanceof CommanderError && error.exitCode === 0;
  return exit(isHelp ? EXIT.done : await reportError(error, program.opts()));
}

claimStreams();
// A stray error in users' code ends the process as a crash would, and the run is recovered like any other.
process.on("uncaughtException", fail);
program.parseAsync().then(() => exit(exitCode), fail);
