/** Limits on the size of a body. They count bytes as they arrive, whatever length the sender claimed. */
import { ConvokeError } from "../core/errors.js";

const MB = 1024 * 1024;
/** A model's stream wraps each token in a few hundred bytes, so it may be this many times the limit in all. */
const STREAM_ALLOWANCE = 20;
const NEWLINE = 10;

/** Passes a body on, and fails once it is over `maxBytes`. `what` names it in the message. */
export function sizeLimit(maxBytes: number, what: string): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge(what, maxBytes);
      output.enqueue(chunk);
    },
  });
}

/** The same for a stream of events, where `maxBytes` is the limit of each line. */
export function eventLimit(maxBytes: number, what: string): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  let line = 0;
  return new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      const end = chunk.lastIndexOf(NEWLINE);
      line = end < 0 ? line + chunk.length : chunk.length - end - 1;
      if (line > maxBytes) throw tooLarge(what, maxBytes);
      if (size > STREAM_ALLOWANCE * maxBytes) throw tooLarge(what, STREAM_ALLOWANCE * maxBytes);
      output.enqueue(chunk);
    },
  });
}

function tooLarge(what: string, maxBytes: number): ConvokeError {
  return new ConvokeError("too-large", `${what} is over the limit of ${maxBytes / MB} MB`);
}
