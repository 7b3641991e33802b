#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT, reportError, Stop } from "./exit.js";
import { claimStreams, flush } from "./output.js";
import { createProgram } from "./program.js";

const program = createProgram();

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
// Left alone, Node would exit 0 here, which says "done".
process.on("beforeExit", () =>
  fail(new Stop("stalled", "The project's code awaits a promise that can never settle.")),
);
program.parseAsync().then(() => exit(Number(process.exitCode ?? EXIT.done)), fail);
