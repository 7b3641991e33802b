import { messageOf } from "../core/errors.js";
import { MAX_JSON_BYTES, MAX_JSON_DEPTH } from "../core/json.js";
import { Refusal } from "./errors.js";
import type { Quota } from "./limits.js";

/**
 * A request's JSON, or an empty object if it has no body. The limits apply as the bytes arrive, so
 * nothing past them is ever held or parsed. Content-Type is ignored: no cookie signs a request here,
 * so a form on another site gains nothing, and `curl -d` just works.
 */
export async function readJson(request: Request, tenant: string, uploads: Quota): Promise<unknown> {
  if (Number(request.headers.get("content-length")) > MAX_JSON_BYTES) throw tooLarge();
  const chunks: Uint8Array[] = [];
  const checkDepth = depthChecker();
  let size = 0;
  try {
    // Cancelling the stream would close the connection before the refusal was sent.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      if (size + chunk.length > MAX_JSON_BYTES) throw tooLarge();
      uploads.take(tenant, chunk.length);
      size += chunk.length;
      checkDepth(chunk);
      chunks.push(chunk);
    }
    return size === 0
      ? {}
      : JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal("malformed", `The body is not valid JSON in UTF-8: ${messageOf(error)}`);
  } finally {
    uploads.give(tenant, size);
  }
}

function tooLarge(): Refusal {
  return new Refusal("too-large", "The body is over the limit of 10 MB. Pass a reference to the data.");
}

const [QUOTE, BACKSLASH, OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT] = Buffer.from('"\\[{]}');

/** In UTF-8 no byte of a longer character looks like ASCII, so brackets can be counted undecoded. */
function depthChecker(): (chunk: Uint8Array) => void {
  let depth = 0;
  let quoted = false;
  let escaped = false;
  return (chunk) => {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (escaped) escaped = false;
      else if (byte === QUOTE) quoted = !quoted;
      else if (quoted) escaped = byte === BACKSLASH;
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
      else if ((byte === OPEN_LIST || byte === OPEN_OBJECT) && ++depth > MAX_JSON_DEPTH) {
        throw new Refusal("too-deep", `The body is nested past the limit of ${MAX_JSON_DEPTH} levels.`);
      }
    }
  };
}
