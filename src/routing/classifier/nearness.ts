import type { Steps } from "../slices.js";
import { dot } from "./svm.js";

/** The cosine of a centred vector with the nearest of a group's examples. 0 where there is no model. */
export type Nearness = (centred: Float32Array, group: number) => number;

/** Only a group's latest examples are compared, so that a decision's cost is bounded. */
const MOST_COMPARED = 500;

/** It keeps no centred copies, so every tenant's classifier shares the embedding cache's vectors. */
export function* learnNearness(
  examples: readonly { readonly vector: Float32Array; readonly group: number }[],
  mean: Float32Array,
): Steps<Nearness> {
  if (mean.length === 0) return () => 0;
  const groups: { vector: Float32Array; distance: number }[][] = [];
  for (const { vector, group } of examples.toReversed()) {
    groups[group] ??= [];
    if (groups[group].length === MOST_COMPARED) continue;
    const offset = vector.map((value, at) => value - (mean[at] ?? 0));
    groups[group].push({ vector, distance: Math.sqrt(dot(offset, offset)) || 1 });
    yield;
  }
  return (centred, group) => {
    const shift = dot(centred, mean);
    let nearest = -1;
    for (const { vector, distance } of groups[group] ?? []) {
      nearest = Math.max(nearest, (dot(centred, vector) - shift) / distance);
    }
    return nearest;
  };
}
