/** A server that asks for longer is asked again after this long. */
const LONGEST_WAIT_MS = 3_600_000;

const NUMBER = /^\d+(\.\d+)?$/;
/** `Date.parse` alone finds a date in "-5" and in "try 3". HTTP's three forms and ISO's all have a time. */
const DATE = /^(?:(?:mon|tue|wed|thu|fri|sat|sun)\D|\d{4}-).*\d\d:\d\d:\d\d/i;

/** How long a reply asks its sender to wait, in milliseconds. Undefined if it does not say, or says nonsense. */
export function retryAfterOf(headers: Pick<Headers, "get">): number | undefined {
  // OpenAI and Azure send this finer header beside the standard one.
  const exact = headers.get("retry-after-ms")?.trim() ?? "";
  if (NUMBER.test(exact)) return boundedWait(Number(exact));
  const after = headers.get("retry-after")?.trim() ?? "";
  if (NUMBER.test(after)) return boundedWait(Number(after) * 1000);
  // A date is on the server's clock, which may differ from ours.
  return boundedWait(instantOf(after) - (instantOf(headers.get("date") ?? "") || Date.now()));
}

/** A wait that another party named, as whole milliseconds from none to an hour. */
export function boundedWait(ms: number): number | undefined {
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(Math.ceil(ms), 0), LONGEST_WAIT_MS);
}

function instantOf(text: string): number {
  if (!DATE.test(text)) return Number.NaN;
  // The oldest form ends with the year and names no zone, though it too is in GMT.
  return Date.parse(/ \d{4}$/.test(text) ? `${text} GMT` : text);
}
