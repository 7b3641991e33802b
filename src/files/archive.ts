import { unzipSync, zipSync } from "fflate";
import { MAX_FILE_BYTES, tooLarge } from "./limits.js";

export type Parts = Record<string, Uint8Array>;

/** Each entry is inflated into no more than the size that it declares, and those are added up first. */
export function unpack(name: string, data: Uint8Array): Parts {
  let total = 0;
  unzipSync(data, {
    filter({ originalSize }) {
      total += originalSize;
      if (total > MAX_FILE_BYTES) throw tooLarge(`${name}, once unpacked,`);
      return false;
    },
  });
  return unzipSync(data);
}

/** Uncompressed, so that the reader which takes it cannot be made to unpack more than the limit. */
export function repack(parts: Parts): Buffer {
  const { buffer, byteOffset, length } = zipSync(parts, { level: 0 });
  return Buffer.from(buffer, byteOffset, length);
}

/** Changes a part's markup, which is ASCII. Every other byte is kept as it is. */
export function edited(part: Uint8Array, edit: (markup: string) => string): Uint8Array {
  return Buffer.from(edit(Buffer.from(part).toString("latin1")), "latin1");
}
