/** What a run is told at its start besides its input: the caller's context, and the date. */
import { ConvokeError } from "../../core/errors.js";
import type { RunStarted } from "../../core/events.js";
import { isObject, type JsonObject, toJson } from "../../core/json.js";
import { START_KEY } from "../../core/recording.js";
import type { Config } from "../../define/config.js";
import { dateIn } from "../../time/zones.js";

const MAX_CONTEXT_BYTES = 16 * 1024;

interface Given extends Pick<RunStarted, "requester" | "rehearsal"> {
  readonly context?: object;
  readonly timeZone?: string;
}

/** A replay or a fork has the date of the run that was recorded, and its context unless it is given another. */
export function circumstancesOf(
  { context, requester, timeZone: given, rehearsal }: Given,
  config: Config,
  now: number,
): Pick<RunStarted, "context" | "asked"> {
  if (!rehearsal?.recording) {
    const timeZone = requester?.timeZone ?? given ?? config.timeZone ?? "UTC";
    return { context: checkedContext(context), asked: { date: dateIn(timeZone, now), timeZone } };
  }
  const recorded = rehearsal.recording[START_KEY];
  return { context: checkedContext(context ?? recorded?.input), asked: recorded?.asked };
}

/** An empty context is the same as none. */
function checkedContext(given: unknown = {}): JsonObject | undefined {
  const context = toJson(given, "The context");
  if (!isObject(context)) throw new ConvokeError("bad-input", "The context must be a JSON object.");
  if (Buffer.byteLength(JSON.stringify(context)) > MAX_CONTEXT_BYTES) {
    const message = "The context is over the limit of 16 KB. Pass an id, and look the rest up with a tool.";
    throw new ConvokeError("too-large", message);
  }
  return Object.keys(context).length > 0 ? context : undefined;
}
