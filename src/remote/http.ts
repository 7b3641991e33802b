import { ConvokeError } from "../core/errors.js";
import { isObject, MAX_JSON_BYTES, toJson } from "../core/json.js";
import type { Endpoint } from "../define/remote.js";
import type { Clock } from "../time/clock.js";
import { signedHeaders } from "./signature.js";
import { type Transport, Undelivered } from "./transport.js";

/** These arise before a connection exists. A reset or a timeout may come after the request was read. */
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT_ALTNAME_INVALID|CERT_\w+|\w*SELF_SIGNED_CERT\w*|UNABLE_TO_\w+)$/;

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
      response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal });
    } catch (error) {
      throw signal.aborted ? error : networkError(error);
    }
    if (!response.ok) {
      await response.body?.cancel();
      throw statusError(response);
    }
    return toJson(parsed(await readText(response, "Its reply")), "Its reply");
  };
}

export function networkError(error: unknown): Error {
  const cause = error instanceof Error ? error.cause : undefined;
  const code = isObject(cause) && typeof cause.code === "string" ? cause.code : "network error";
  return NEVER_CONNECTED.test(code)
    ? new Undelivered(`it cannot be reached (${code})`)
    : new Error(`the connection was lost (${code})`);
}

/** A proxy may send a 5xx after passing the request on, so only a 4xx shows that nothing was done. */
export function statusError({ status, headers }: Response): Error {
  if (status === 429) {
    const seconds = Math.min(Number(headers.get("retry-after")) || 1, 3600);
    return new Undelivered("it is busy (HTTP 429)", Math.max(seconds, 0) * 1000);
  }
  if (status === 401)
    return new Undelivered("it refused the signature (HTTP 401). Check its secret and clock");
  if (status < 400) return new Error(`it answered with a redirect (HTTP ${status}), and none is followed`);
  return new (status < 500 ? Undelivered : Error)(`it answered HTTP ${status}`);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("its reply is not JSON");
  }
}

/** Stops reading at the limit, whatever length the sender claimed. */
export async function readText({ body }: Request | Response, what: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_JSON_BYTES) throw new ConvokeError("too-large", `${what} is over the limit of 10 MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
