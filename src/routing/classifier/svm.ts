import { mapSteps, type Steps } from "../slices.js";
import type { Sparse } from "./features.js";
import { shuffle } from "./shuffle.js";

/** A text's features, and its embedding, which is empty where there is no model. */
export interface Point extends Sparse {
  readonly dense: Float32Array;
}

export interface Row extends Point {
  readonly group: number;
}

/** For each group, about 1 for a point like its own, and under the ceiling for a point like another's. */
export type Scorer = (point: Point) => Float64Array;

interface Plane {
  readonly sparse: Float32Array;
  readonly dense: Float32Array;
  /** The score that other groups' rows should stay under. */
  readonly ceiling: number;
}

/** A row with its dual variable: how hard it pushes on the plane in training. */
interface Pusher extends Row {
  readonly square: number;
  push: number;
}

/** A row should score 1 in its own group, and under the ceiling in the others. Softness is 1 / 2C. */
const OWN = { sign: 1, softness: 1 / 6 };
const OTHER = { sign: -1, softness: 1 / 3 };
const ROUNDS = 2;
const MOST_PASSES = 20;
const TOLERANCE = 0.05;
/** The first pass takes one in this many of the other groups' rows. */
const SAMPLE = 16;
const ROWS_A_STEP = 128;
/** Smaller weights are dropped, which saves most of the memory. */
const NEGLIGIBLE = 0.004;

/** One linear SVM for each group against the rest: squared hinge loss, no bias, dual coordinate descent (Hsieh 2008). */
export function* trainScorer(
  rows: readonly Row[],
  groups: number,
  features: number,
  ceiling: number,
): Steps<Scorer> {
  const pushers = yield* packed(shuffle([...rows], 1));
  const sparse = new Float32Array(features);
  const kept: Point[] = [];
  for (let group = 0; group < groups; group++) {
    const plane = { sparse: sparse.fill(0), dense: new Float32Array(rows[0]?.dense.length ?? 0), ceiling };
    yield* solve(plane, pushers, group);
    kept.push(prune(plane));
  }
  return yield* scorerOf(kept, features);
}

/** Copies the rows into one stretch of memory, in order. A pass is bound by how fast it can read them. */
function packed(rows: readonly Row[]): Steps<Pusher[]> {
  const buffer = new ArrayBuffer(
    rows.reduce((sum, row) => sum + 8 * row.ids.length + 4 * row.dense.length, 0),
  );
  let end = 0;
  function place<List extends Int32Array | Float32Array>(copy: List, original: List): List {
    copy.set(original);
    end += copy.byteLength;
    return copy;
  }
  return mapSteps(rows, ({ ids, values, dense, group }) => ({
    ids: place<Int32Array>(new Int32Array(buffer, end, ids.length), ids),
    values: place<Float32Array>(new Float32Array(buffer, end, values.length), values),
    dense: place<Float32Array>(new Float32Array(buffer, end, dense.length), dense),
    group,
    square: dot(values, values) + dot(dense, dense),
    push: 0,
  }));
}

/** Few rows lie near the plane. A pass over all finds them, and the other passes visit only those. */
function* solve(plane: Plane, rows: readonly Pusher[], group: number): Steps<void> {
  for (const row of rows) row.push = 0;
  const sample = rows.filter((row, at) => row.group === group || at % SAMPLE === 0);
  yield* pass(plane, sample, group);
  for (let round = 0; round < ROUNDS; round++) {
    yield* pass(plane, rows, group);
    const near = rows.filter((row) => row.group === group || row.push > 0);
    for (let count = 1; count <= MOST_PASSES; count++) {
      if ((yield* pass(plane, shuffle(near, count), group)) < TOLERANCE) break;
    }
  }
}

/** Gives the largest correction that a row needed. */
function* pass(plane: Plane, rows: readonly Pusher[], group: number): Steps<number> {
  let worst = 0;
  for (let start = 0; start < rows.length; start += ROWS_A_STEP) {
    worst = Math.max(worst, adjust(plane, rows.slice(start, start + ROWS_A_STEP), group));
    yield;
  }
  return worst;
}

function adjust({ sparse, dense, ceiling }: Plane, rows: readonly Pusher[], group: number): number {
  let worst = 0;
  for (const row of rows) {
    const { ids, values } = row;
    let score = dot(dense, row.dense);
    for (let at = 0; at < ids.length; at++) score += (sparse[ids[at] ?? 0] ?? 0) * (values[at] ?? 0);
    const isOwn = row.group === group;
    const { sign, softness } = isOwn ? OWN : OTHER;
    const gradient = sign * (score - (isOwn ? 1 : ceiling)) + softness * row.push;
    const change = Math.max(-row.push, -gradient / (row.square + softness));
    if (change === 0) continue;
    worst = Math.max(worst, Math.abs(gradient));
    row.push += change;
    const step = sign * change;
    for (let at = 0; at < ids.length; at++) {
      const id = ids[at] ?? 0;
      sparse[id] = (sparse[id] ?? 0) + step * (values[at] ?? 0);
    }
    for (let at = 0; at < dense.length; at++) dense[at] = (dense[at] ?? 0) + step * (row.dense[at] ?? 0);
  }
  return worst;
}

function prune({ sparse, dense }: Plane): Point {
  const kept: number[] = [];
  for (let id = 0; id < sparse.length; id++) if (Math.abs(sparse[id] ?? 0) > NEGLIGIBLE) kept.push(id);
  return { ids: new Int32Array(kept), values: new Float32Array(kept.map((id) => sparse[id] ?? 0)), dense };
}

/** Lays the weights out by feature, so that scoring touches only those of the point's own features. */
function* scorerOf(planes: readonly Point[], features: number): Steps<Scorer> {
  const starts = new Int32Array(features + 1);
  for (const { ids } of planes) {
    for (const id of ids) starts[id] = (starts[id] ?? 0) + 1;
    yield;
  }
  let total = 0;
  for (let id = 0; id <= features; id++) starts[id] = total += starts[id] ?? 0;
  // Each feature's stretch is filled from its end, which leaves `starts` at its start.
  const owners = new Int32Array(total);
  const weights = new Float32Array(total);
  for (const [group, { ids, values }] of planes.entries()) {
    ids.forEach((id, at) => {
      const place = (starts[id] ?? 0) - 1;
      starts[id] = place;
      owners[place] = group;
      weights[place] = values[at] ?? 0;
    });
    yield;
  }
  const denses = planes.map(({ dense }) => dense);
  return (point) => {
    const scores = new Float64Array(denses.length);
    if (point.dense.length > 0) scores.set(denses.map((plane) => dot(plane, point.dense)));
    addScores(scores, point, starts, owners, weights);
    return scores;
  };
}

/** Takes its arrays as arguments, which V8 reads much faster than a closure's variables. */
function addScores(
  scores: Float64Array,
  { ids, values }: Sparse,
  starts: Int32Array,
  owners: Int32Array,
  weights: Float32Array,
): void {
  for (let at = 0; at < ids.length; at++) {
    const id = ids[at] ?? -1;
    if (id < 0) continue;
    const value = values[at] ?? 0;
    const end = starts[id + 1] ?? 0;
    for (let place = starts[id] ?? 0; place < end; place++) {
      const group = owners[place] ?? 0;
      scores[group] = (scores[group] ?? 0) + value * (weights[place] ?? 0);
    }
  }
}

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] ?? 0) * (b[at] ?? 0);
  return sum;
}
