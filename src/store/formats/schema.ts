import type { RunStatus } from "../../core/state.js";
import type { RemoteTables } from "../remote/tables.js";
import type { SearchTables } from "../search/tables.js";
import type { ServerTables } from "../server/tables.js";
import type { FactTables } from "../threads/facts.js";
import type { MessageTables } from "../threads/tables.js";

/** Times are milliseconds since the epoch. Users' text is stored as JSON, which escapes NULs. */
export interface Tables extends ServerTables, RemoteTables, SearchTables, MessageTables, FactTables {
  store_format: { version: number };
  specs: { tenant: string; hash: string; body: string };
  runs: RunRow;
  /** One row for each commit. `epoch` is its writer's, or 0 for one that did not own the run. */
  journal: { tenant: string; run: string; seq: number; epoch: number; at: number; events: string };
  /** A large value, under the number of the event that holds it. */
  blobs: { tenant: string; run: string; seq: number; body: string };
  /** Open asks only. */
  asks: { tenant: string; run: string; path: string; id: string; addressee: string | null; body: string };
  /** The ledger: one row for each model call. */
  calls: CallTotals & {
    run: string;
    seq: number;
    run_id: string;
    path: string;
    at: number;
    estimated: number;
  };
  call_days: CallTotals;
  /** What calls in flight have reserved of their tenant's daily budget. `path` is the reservation's id. */
  holds: { tenant: string; run: string; path: string; day: string; tokens: number; usd: number };
  /** Messages between a run and the runs that it delegated or was delegated by, until they are delivered. */
  relays: { tenant: string; run: string; id: string; body: string };
  /** Runs that ended, by day, status and duration. */
  run_days: {
    tenant: string;
    day: string;
    status: string;
    bucket: number;
    runs: number;
    first_try: number;
    replanned: number;
    intervened: number;
  };
  cache: { tenant: string; key: string; body: string; at: number; expires_at: number };
  /** `kind` is the router or team. `tick` counts its results, and the counts are as of that one. */
  /** Here and in `examples`, `person` is empty where a row is nobody's own, and `opinion` is 1 for their say-so. */
  records: {
    tenant: string;
    kind: string;
    member: string;
    person: string;
    opinion: number;
    good: number;
    bad: number;
    tick: number;
  };
  /** What people have taught routers, and leads their teams (as the router "TEAM lead"). `key` is a digest of the text in `body`. */
  examples: {
    tenant: string;
    router: string;
    person: string;
    opinion: number;
    key: string;
    body: string;
    label: string;
    corrected: number;
    at: number;
    tick: number;
  };
  /** Plans to reuse. `tokens` is what planning one cost, and `version` a digest of its team's contracts. */
  templates: {
    tenant: string;
    id: string;
    team: string;
    version: string;
    body: string;
    /** For a retired template that had slots: the schema of the input that took their place. */
    input: string | null;
    writes: number;
    reused: number;
    tokens: number;
  };
  /** The requests that led to each template. `planned` counts the times that a lead was asked. */
  wordings: {
    tenant: string;
    id: string;
    template: string;
    /** A digest of the wording, by which requests are looked up. */
    key: string;
    body: string;
    planned: number;
    accepted_by: string | null;
    at: number;
  };
  rejections: { tenant: string; run: string; ask: string; matter: string; at: number; body: string };
  unchecked_results: { tenant: string; run: string; path: string; attempt: number; body: string };
  schedules: { tenant: string; name: string; last_tick: number };
  /** What webhooks have yet to hear. `done` lists the endpoints that have. */
  notices: { tenant: string; id: string; body: string; due_at: number; tries: number; done: string };
  /** Writes that have a business key. They outlive their runs. */
  writes: {
    tenant: string;
    tool: string;
    key: string;
    args: string;
    run: string;
    path: string;
    attempt: number;
    /** The run's id and the task's path, for people. */
    origin: string;
    status: "pending" | "unknown" | "done";
    result: string | null;
    claimed_at: number;
  };
}

interface CallTotals {
  tenant: string;
  /** In UTC, as 2027-01-31. */
  day: string;
  agent: string;
  model: string;
  prompt: string;
  calls: number;
  input: number;
  output: number;
  cached: number;
  reasoning: number;
  /** Of the calls that have a price. `unpriced` counts the others. */
  usd: number;
  unpriced: number;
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
  /** 1 where a worker asked for it, on its requester's behalf. */
  delegated: number;
  thread: string | null;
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
