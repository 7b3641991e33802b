/** The rules for options, with those that need to know of runnables and durations. */

import ms, { type StringValue } from "ms";
import type { Audience } from "../core/spec.js";
import {
  anything,
  between,
  label,
  matching,
  money,
  onlyWith,
  type Rule,
  record,
  whole,
} from "../schemas/options.js";
import { isTimeZone } from "../time/zones.js";
import { type AskOptions, type Duration, isRunnable } from "./runnable.js";

export * from "../schemas/options.js";

export const runnable: Rule = {
  expects: "a runnable: a tool, agent, flow, team or the like",
  test: isRunnable,
  names: "runnable",
};

export const schema: Rule = { ...anything, names: "schema" };

/** No message repeats one, since it may hold a password or a secret path. */
export const httpUrl: Rule = {
  ...matching({ test: isHttpUrl }, "an http or https URL, with no user or password in it"),
  secret: true,
};

function isHttpUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password } = new URL(text);
  return /^https?:$/.test(protocol) && !username && !password;
}

export const SECRET = /^whsec_[A-Za-z0-9+/]{32,86}={0,2}$/;
export const signingSecret: Rule = {
  ...matching(SECRET, 'what `echo "whsec_$(openssl rand -base64 32)"` prints'),
  secret: true,
};

export const duration: Rule = {
  expects: 'a duration such as "15s", "48h" or "7d", or a number of milliseconds',
  test: (value) => {
    const length = typeof value === "number" ? value : hasUnit(value) ? ms(value) : Number.NaN;
    return length > 0 && length <= ms("100y");
  },
  schema: { type: ["string", "number"], pattern: "\\d\\s*[A-Za-z]+$", exclusiveMinimum: 0 },
};

/** "15" could be seconds or milliseconds, so text must say which. */
function hasUnit(value: unknown): value is StringValue {
  return typeof value === "string" && /\d\s*[a-z]+$/i.test(value);
}

export function millisecondsOf(value: Duration): number;
export function millisecondsOf(value: Duration | undefined): number | undefined;
export function millisecondsOf(value: Duration | undefined): number | undefined {
  return value === undefined ? undefined : Math.ceil(hasUnit(value) ? ms(value) : Number(value));
}

export const timeZone: Rule = matching(
  { test: isTimeZone },
  'an IANA time zone, such as "Asia/Shanghai" or "UTC"',
);

export const askOptions: Rule = record({
  to: label,
  within: duration,
  escalateTo: onlyWith("within", label),
});

export function audienceOf(options: (AskOptions & { readonly reason?: string }) | true): Audience {
  const { to, within, escalateTo, reason } = options === true ? {} : options;
  return { to, withinMs: millisecondsOf(within), escalateTo, reason };
}

export const limits: Rule = record({
  tokens: whole(1),
  usd: money,
  confidence: between(0, 1),
  concurrency: whole(1),
  replans: whole(0),
  rounds: whole(1),
  depth: whole(1),
  planTasks: whole(1),
  shortList: whole(1),
});
