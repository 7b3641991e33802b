import type { Json } from "../core/json.js";
import { assemble, contractOf, type OwnSpec, reachOf } from "./common.js";
import * as is from "./options.js";
import type { Duration, Runnable, SchemaOf } from "./runnable.js";

export interface WaitOptions<Output> {
  readonly name: string;
  readonly description?: string;
  /** Wait for this signal, and give its value. With a `key` in the input, the signal is `name:key`. */
  readonly signal?: string;
  /** Lets the run's requester send the signal through the server. Otherwise that takes an admin. */
  readonly from?: "requester";
  /** How long the signal may take. After that the wait fails as "expired". */
  readonly within?: Duration;
  /** What the signal's value must be. */
  readonly output?: SchemaOf<unknown, Output>;
  /** Wait this long. With neither this nor `signal`, it waits for its input's `until`. */
  readonly for?: Duration;
}

export const WAIT_RULES: is.Rules = {
  name: is.required(is.name),
  description: is.text,
  signal: is.name,
  from: is.onlyWith("signal", is.oneOf("requester")),
  within: is.onlyWith("signal", is.duration),
  output: is.onlyWith("signal", is.schema),
  for: is.notWith("signal", is.duration),
};

const UNTIL = {
  type: "object",
  properties: { until: { type: "string", description: "ISO 8601, with Z or an offset" } },
  required: ["until"],
};

export function wait<Output = Json>(options: WaitOptions<Output>): Runnable<unknown, Output> {
  const where = `wait "${options?.name}"`;
  is.checkOptions(where, options, WAIT_RULES);
  const { signal } = options;
  const shared = { ...options, input: signal === undefined && options.for === undefined ? UNTIL : undefined };
  const spec: OwnSpec = {
    kind: "wait",
    ...contractOf(where, shared),
    ...reachOf({}, []),
    waits: true,
    signal,
    from: options.from,
    forMs: is.millisecondsOf(options.for),
    withinMs: is.millisecondsOf(options.within),
  };
  return assemble(shared, spec, []);
}
