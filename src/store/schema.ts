import type { RunStatus } from "../core/state.js";

/** Times are milliseconds since the epoch. Users' text is stored as JSON, which escapes NULs. */
export interface Tables {
  store_format: { version: number };
  specs: { tenant: string; hash: string; body: string };
  runs: RunRow;
  /** One row for each commit. `epoch` is its writer's, or 0 for one that did not own the run. */
  journal: { tenant: string; run: string; seq: number; epoch: number; at: number; events: string };
  /** A large value, under the number of the event that holds it. */
  blobs: { tenant: string; run: string; seq: number; body: string };
  /** Open asks only. */
  asks: { tenant: string; run: string; path: string; id: string; addressee: string | null; body: string };
  /** Writes that have a business key. They outlive their runs. */
  writes: {
    tenant: string;
    tool: string;
    key: string;
    args: string;
    run: string;
    path: string;
    /** The run's id and the task's path, for people. */
    origin: string;
    status: "pending" | "unknown" | "done";
    result: string | null;
  };
}

export interface RunRow {
  key: string;
  tenant: string;
  id: string;
  name: string;
  spec: string;
  /** A digest of what it was started with, to tell a repeated start from a conflicting one. */
  given: string;
  request: string;
  requester: string | null;
  status: RunStatus;
  usage: string;
  seq: number;
  /** Goes up with every claim, and fences the previous owner. */
  epoch: number;
  owner: string | null;
  /** When someone should next look: the end of the owner's lease, or else the next timer. */
  due_at: number | null;
  /** Owners in a row that died without finishing a task. */
  strikes: number;
  started_at: number;
  updated_at: number;
}
