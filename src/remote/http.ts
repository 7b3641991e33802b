import { MAX_JSON_BYTES, toJson } from "../core/json.js";
import { parseJson } from "../core/outside-json.js";
import type { Endpoint } from "../define/endpoint.js";
import { codeOf, NotSent, outboundFetch } from "../http/outbound.js";
import { retryAfterOf } from "../http/retry-after.js";
import { isRejection } from "../http/status.js";
import type { Clock } from "../time/clock.js";
import { signedHeaders } from "./signature.js";
import { type Transport, Unanswered, Undelivered } from "./transport.js";

/** No error repeats the address, or a body that is not the protocol's: both would reach the journal. */
export function httpTransport({ url, secret }: Endpoint, clock: Clock): Transport {
  return async (message, signal) => {
    const body = JSON.stringify(message);
    if (Buffer.byteLength(body) > MAX_JSON_BYTES)
      throw new Undelivered("the task is over the limit of 10 MB");
    const headers = signedHeaders(secret, `${message.kind}_${message.task_id}`, body, clock.now());
    if (message.kind === "task") headers.traceparent = message.traceparent;
    let response: Response;
    try {
      response = await outboundFetch(url, { method: "POST", headers, body, redirect: "manual", signal });
    } catch (error) {
      throw signal.aborted ? error : networkError(error);
    }
    if (!response.ok) {
      await response.body?.cancel().catch(() => {});
      throw statusError(response);
    }
    return toJson(parsed(await response.text()), "Its reply");
  };
}

export function networkError(error: unknown): Error {
  return error instanceof NotSent
    ? new Undelivered(`it cannot be reached (${error.reason})`)
    : new Error(`the connection was lost (${codeOf(error) ?? "network error"})`);
}

export function statusError({ status, headers }: Response): Error {
  if (status === 429) return new Undelivered("it is busy (HTTP 429)", retryAfterOf(headers) ?? 1000);
  if (status === 401)
    return new Undelivered("it refused the signature (HTTP 401). Check its secret and clock");
  if (status < 400) return new Error(`it answered with a redirect (HTTP ${status}), and none is followed`);
  const message = `it answered HTTP ${status}`;
  return isRejection(status) ? new Undelivered(message) : new Unanswered(message, retryAfterOf(headers));
}

function parsed(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    throw new Error("its reply is not JSON");
  }
}
