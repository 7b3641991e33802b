import { inspect } from "node:util";
import { CommanderError } from "commander";
import type { RunStatus } from "../core/state.js";
import { inLanguage } from "../core/words/say.js";
import { type Flags, languageOf } from "./flags.js";
import { printJson, say } from "./output.js";

export const EXIT = { done: 0, failed: 1, usage: 2, waiting: 3, cancelled: 4 } as const;

export function exitCodeOf(status: RunStatus): number {
  if (status === "running") return EXIT.done;
  return EXIT[status === "blocked" ? "failed" : status];
}

/** Ends a command after work has begun, when the exit code for "nothing ran" would be untrue. */
export class Stop extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly exitCode: number = EXIT.failed,
  ) {
    super(message);
  }
}

/** Says what went wrong, without a stack trace, and gives the exit code. */
export async function reportError(error: unknown, flags: Flags): Promise<number> {
  const { code, message, exitCode } = await stopFor(error, flags);
  // Commander has already printed its own errors.
  if (!(error instanceof CommanderError)) say(process.env.CONVOKE_DEBUG ? inspect(error) : message);
  if (flags.json) printJson({ error: { code, message } });
  return exitCode;
}

async function stopFor(error: unknown, flags: Flags): Promise<Stop> {
  if (error instanceof Stop) return error;
  if (error instanceof CommanderError) {
    const message =
      error.code === "commander.help" ? "Name a command." : error.message.replace(/^error: /, "");
    return new Stop("bad-usage", message, EXIT.usage);
  }
  const { ConvokeError, messageOf } = await import("../core/errors.js");
  if (error instanceof ConvokeError)
    return new Stop(error.code, inLanguage(error, languageOf(flags)).message, EXIT.usage);
  const { userPlaceOf } = await import("../project/thrown.js");
  const place = userPlaceOf(error);
  const message = `Unexpected error: ${messageOf(error)}\nSet CONVOKE_DEBUG=1 to see its stack.`;
  return new Stop("unexpected", place ? `${place}  ${message}` : message);
}
