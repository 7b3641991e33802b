import { setTimeout as sleep } from "node:timers/promises";
import { ConvokeError } from "../core/errors.js";
import { isObject, type Json, MAX_JSON_BYTES } from "../core/json.js";
import { parseJson } from "../core/outside-json.js";
import { createFetch } from "../http/outbound.js";
import { retryAfterOf } from "../http/retry-after.js";
import { describeError } from "../tools/failures.js";

const TIMEOUT_MS = 45_000;
const LONGEST_PAUSE_MS = 30_000;
/** A delegated run's outcome holds an output of up to the usual limit, and more around it. */
const send = createFetch({ maxBytes: 4 * MAX_JSON_BYTES });

/** The hub refused the request or, with a status of 0, did not answer. */
export class HubError extends Error {
  constructor(
    readonly httpStatus: number,
    readonly code: string,
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }

  get isPassing(): boolean {
    return this.httpStatus === 0 || this.httpStatus === 429 || this.httpStatus >= 500;
  }
}

export interface HubRequest {
  readonly url: string;
  readonly token: string;
  readonly method?: "POST" | "DELETE";
  readonly body?: unknown;
  readonly timeoutMs?: number;
}

export async function askHub(request: HubRequest, stop?: AbortSignal): Promise<Json> {
  const { url, token, method = "POST", body, timeoutMs = TIMEOUT_MS } = request;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const signal = AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(stop ? [stop] : [])]);
  let response: Response;
  let text: string;
  try {
    response = await send(url, {
      method,
      headers,
      body: JSON.stringify(body),
      redirect: "manual",
      signal,
    });
    text = await response.text();
  } catch (error) {
    stop?.throwIfAborted();
    if (error instanceof ConvokeError) throw new HubError(413, error.code, error.message);
    throw new HubError(0, "unavailable", `The hub cannot be reached: ${describeError(error)}`);
  }
  const reply: Json = response.headers.get("content-type")?.includes("json") ? parseJson(text) : null;
  if (response.ok) return reply;
  const { code = "unavailable", message = `The hub answered HTTP ${response.status}.` } =
    isObject(reply) && isObject(reply.error) ? reply.error : {};
  throw new HubError(response.status, String(code), String(message), retryAfterOf(response.headers));
}

/** Retries temporary failures until the time `until`. */
export async function insist(request: HubRequest, until: number, signal: AbortSignal): Promise<Json> {
  for (let pause = 250; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      return await askHub(request, signal);
    } catch (error) {
      if (!(error instanceof HubError && error.isPassing)) throw error;
      const wait = Math.max(pause, error.retryAfterMs);
      if (Date.now() + wait > until) throw error;
      await sleep(wait, undefined, { signal });
    }
  }
}
