import { ConvokeError, messageOf } from "../../core/errors.js";
import { MAX_JSON_BYTES, MAX_JSON_DEPTH } from "../../core/json.js";
import { parseJson } from "../../core/outside-json.js";
import {
  tooLarge as fileTooLarge,
  MAX_ATTACHED_BYTES,
  MAX_FILE_BYTES,
  tooLargeTogether,
} from "../../files/limits.js";
import { Refusal } from "./errors.js";
import type { Quota } from "./limits.js";

/** Four characters for three bytes, and a little for padding. */
const inBase64 = (bytes: number): number => (bytes * 4) / 3 + 1024;
const MAX_BASE64_BYTES = inBase64(MAX_ATTACHED_BYTES);

/**
 * A request's JSON, or undefined if it has no body. The limits apply as the bytes arrive, so
 * nothing past them is ever held or parsed. Content-Type is ignored: no cookie signs a request here,
 * so a form on another site gains nothing, and `curl -d` just works.
 */
export async function readJson(
  request: Request,
  tenant: string,
  uploads: Quota,
  takesFiles = false,
): Promise<unknown> {
  const declared = Number(request.headers.get("content-length"));
  if (declared > MAX_JSON_BYTES + (takesFiles ? MAX_BASE64_BYTES : 0))
    throw takesFiles ? filesTooLarge() : tooLarge();
  const chunks: Uint8Array[] = [];
  const checkLimits = limitChecker(takesFiles);
  let size = 0;
  try {
    // Cancelling the stream would close the connection before the refusal was sent.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      uploads.take(tenant, chunk.length);
      size += chunk.length;
      checkLimits(chunk);
      chunks.push(chunk);
    }
    return size === 0
      ? undefined
      : parseJson(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks.splice(0))));
  } catch (error) {
    if (error instanceof Refusal || error instanceof ConvokeError) throw error;
    throw new Refusal("malformed", `The body is not valid JSON in UTF-8: ${messageOf(error)}`);
  } finally {
    uploads.give(tenant, size);
  }
}

function tooLarge(): Refusal {
  return new Refusal("too-large", "The body is over the limit of 10 MB. Pass a reference to the data.");
}

function filesTooLarge(): Refusal {
  return new Refusal("too-large", tooLargeTogether().message);
}

const [QUOTE, BACKSLASH, COLON, U, OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT] =
  Buffer.from('"\\:u[{]}');
/** The key of a file's bytes, and how deep it stands: `{ files: [{ base64 }] }`. */
const FILE = { key: "base64", depth: 3 };

/** In UTF-8 no byte of a longer character looks like ASCII, so brackets can be counted undecoded. */
function limitChecker(takesFiles: boolean): (chunk: Uint8Array) => void {
  let [depth, size, fileBytes, fileLength] = [0, 0, 0, 0];
  let [quoted, escaped, inFile] = [false, false, false];
  /** The start of the latest text, and then the colon that makes it a key. */
  let word = "";
  return (chunk) => {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      if (inFile) {
        fileBytes++;
        // Some writers escape "/" or "+", and an escape is one character.
        fileLength += escaped ? (byte === U ? -4 : 0) : 1;
      }
      if (escaped) escaped = false;
      else if (byte === QUOTE) {
        quoted = !quoted;
        inFile = quoted && takesFiles && depth === FILE.depth && word === `${FILE.key}:`;
        if (quoted) word = "";
        if (inFile) fileLength = 0;
      } else if (quoted) {
        escaped = byte === BACKSLASH;
        if (word.length <= FILE.key.length) word += String.fromCharCode(byte);
      } else if (byte === COLON) word = word === FILE.key ? `${word}:` : "";
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
      else if ((byte === OPEN_LIST || byte === OPEN_OBJECT) && ++depth > MAX_JSON_DEPTH) {
        throw new Refusal("too-deep", `The body is nested past the limit of ${MAX_JSON_DEPTH} levels.`);
      }
    }
    size += chunk.length;
    if (size - fileBytes > MAX_JSON_BYTES) throw tooLarge();
    if (fileBytes > MAX_BASE64_BYTES) throw filesTooLarge();
    if (fileLength > inBase64(MAX_FILE_BYTES)) throw new Refusal("too-large", fileTooLarge("A file").message);
  };
}
