import type { ThreadState } from "../threads/tables.js";

/** The tables that only the server uses. */
export interface ServerTables {
  api_keys: {
    id: string;
    tenant: string;
    /** SHA-256 of the key. The key itself is stored nowhere. */
    hash: string;
    holder: string;
    /** Its roles, scopes and groups, as JSON. */
    grants: string;
    created_at: number;
    revoked_at: number | null;
  };
  threads: ThreadState & {
    tenant: string;
    id: string;
    owner: string;
    title: string;
    name: string | null;
    created_at: number;
    updated_at: number;
  };
  thread_members: { tenant: string; thread: string; member: string };
  /** It outlives its run. `run` is the run's key, since an id may be used again after a prune. */
  feedback: {
    tenant: string;
    id: string;
    run: string;
    path: string;
    author: string;
    agent: string;
    rating: "good" | "bad";
    body: string;
  };
}

export const SERVER_TABLES: readonly string[] = [
  `create table api_keys (
    id text primary key, tenant text not null, hash text not null unique, holder text not null,
    grants text not null, created_at bigint not null, revoked_at bigint)`,
  "create index api_keys_by_tenant on api_keys (tenant, id)",
  `create table threads (
    tenant text not null, id text not null, owner text not null, title text not null, name text,
    created_at bigint not null, updated_at bigint not null, primary key (tenant, id))`,
  "create index threads_by_owner on threads (tenant, owner, updated_at, id)",
  `create table thread_members (
    tenant text not null, thread text not null, member text not null, primary key (tenant, thread, member))`,
  "create index thread_members_by_member on thread_members (tenant, member)",
  `create table feedback (
    tenant text not null, id text not null, run text not null, path text not null, author text not null,
    agent text not null, rating text not null, body text not null, primary key (run, path, author))`,
  "create index feedback_by_age on feedback (tenant, id)",
  "create index feedback_by_agent on feedback (tenant, agent, id)",
];
