import { chain, diamond, fanOut, uneven } from "./work.mjs";

const CRITICAL_PATH_MS = 200;
/** An engine that moves in lock step takes 360 ms. */
const BRANCHES = [
  [180, 20],
  [100, 100],
  [20, 180],
];

const memory = (where) => ({
  label: `Peak memory, diamonds on ${where}`,
  unit: "MB",
  of: ({ peakBytes }) => peakBytes / 1e6,
});

/**
 * A row is one job for a fresh process: `count` runs of `shape` at once, after a warm-up. Each of its
 * figures is a line of the table. `tiny` shrinks them all, to check that everything works.
 */
export function rowsOf(tiny) {
  const size = (full) => (tiny ? Math.ceil(full / 100) + 2 : full);
  const chainOf = (length) => ({
    store: "sqlite",
    shape: chain(length),
    count: 1,
    warmUp: { shape: chain(size(20)), count: size(5) },
    figures: [
      { label: `Chain of ${length}`, unit: "ms a task", of: ({ ms }) => ms / length },
      { label: `Stored, chain of ${length}`, unit: "bytes a task", of: ({ bytes }) => bytes / length },
    ],
  });
  const diamondsOn = (store, where, count = size(200)) => ({
    store,
    shape: diamond,
    count,
    warmUp: { shape: diamond, count: size(20) },
    figures: [
      {
        label: `${count} diamonds at once, ${where}`,
        unit: "runs/s",
        moreIsBetter: true,
        of: ({ ms }) => (count * 1000) / ms,
      },
      memory(where),
    ],
  });
  return {
    "chain-100": chainOf(size(100)),
    "chain-1000": chainOf(size(1000)),
    "fan-out": {
      store: "sqlite",
      shape: fanOut(size(1000)),
      count: 1,
      warmUp: { shape: fanOut(size(20)), count: size(5) },
      figures: [{ label: `Fan-out to ${size(1000)} and join`, unit: "ms", of: ({ ms }) => ms }],
    },
    diamonds: diamondsOn("sqlite", "SQLite"),
    postgres: diamondsOn("postgres", "PostgreSQL"),
    uneven: {
      store: "sqlite",
      shape: uneven(BRANCHES),
      count: 1,
      warmUp: { shape: uneven(BRANCHES.map((branch) => branch.map(() => 1))), count: size(15) },
      figures: [
        {
          label: `Uneven graph, beyond its ${CRITICAL_PATH_MS} ms critical path`,
          unit: "ms",
          of: ({ ms }) => ms - CRITICAL_PATH_MS,
        },
      ],
    },
    start: {
      store: "sqlite",
      shape: diamond,
      count: 1,
      figures: [{ label: "Process start to first finished run", unit: "ms", of: ({ uptimeMs }) => uptimeMs }],
    },
  };
}
