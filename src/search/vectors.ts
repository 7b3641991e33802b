/** Search by meaning, which only adds to the search by words. */
import type { Steps } from "../routing/slices.js";

/** A unit vector, in a byte for each number: `values` times `scale`. */
export interface Vector {
  readonly values: Int8Array;
  readonly scale: number;
}

/** What the nearest entry gains, on the scale of `Found.score`. It settles close calls, and cannot outvote a clear match. */
const WEIGHT = 0.25;

export function packVector(numbers: readonly number[] | Float32Array): string {
  const largest = Array.from(numbers).reduce((most, one) => Math.max(most, Math.abs(one)), 0) || 1;
  return Buffer.from(Int8Array.from(numbers, (one) => Math.round((127 * one) / largest)).buffer).toString(
    "base64",
  );
}

export function unpackVector(packed: string): Vector {
  const values = new Int8Array(Buffer.from(packed, "base64"));
  return { values, scale: 1 / (Math.sqrt(dot(values, values)) || 1) };
}

/** What each of the `most` nearest entries gains, by key: `WEIGHT` for the nearest, and nothing for an average one. */
export function* gainsOf(
  query: Vector,
  entries: Iterable<readonly [key: string, vector: Vector]>,
  most: number,
): Steps<Map<string, number>> {
  const nearest: { key: string; cosine: number }[] = [];
  let [count, total] = [0, 0];
  for (const [key, { values, scale }] of entries) {
    const cosine = dot(query.values, values) * query.scale * scale;
    total += cosine;
    if (cosine > (nearest[most - 1]?.cosine ?? -2)) {
      nearest.splice(nearest.findLastIndex((one) => one.cosine >= cosine) + 1, 0, { key, cosine });
      nearest.length = Math.min(nearest.length, most);
    }
    if (++count % 256 === 0) yield;
  }
  const mean = total / count;
  const span = (nearest[0]?.cosine ?? mean) - mean;
  const above = nearest.filter(({ cosine }) => cosine > mean);
  return new Map(above.map(({ key, cosine }) => [key, (WEIGHT * (cosine - mean)) / span]));
}

function dot(a: Int8Array, b: Int8Array): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] ?? 0) * (b[at] ?? 0);
  return total;
}
