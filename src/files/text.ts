import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";

/**
 * The one place where bytes become text. `encoding` is for bytes that have no mark and are not UTF-8.
 * `garbled` is where the first byte that does not fit became a replacement mark, or -1.
 */
export function decode(bytes: Uint8Array, encoding?: string): { text: string; garbled: number } {
  const clean = isUtf8(bytes) && !encoding?.startsWith("utf-16");
  const text = legacyHookDecode(bytes, clean ? undefined : encoding);
  return { text, garbled: clean ? -1 : text.indexOf("\uFFFD") };
}
