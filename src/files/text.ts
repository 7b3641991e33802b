import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";

/**
 * The one place where bytes become text. A byte-order mark decides, then `encoding`, then UTF-8.
 * `garbled` is where the first byte that does not fit became a replacement mark, or -1.
 */
export function decode(bytes: Uint8Array, encoding?: string): { text: string; garbled: number } {
  const text = legacyHookDecode(bytes, encoding);
  return { text, garbled: encoding === undefined && isUtf8(bytes) ? -1 : text.indexOf("\uFFFD") };
}
