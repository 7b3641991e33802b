import type { Kysely } from "kysely";
import type { Db } from "../sql/prepared.js";

/** The tables that only a cluster has. */
export interface ClusterTables {
  /** Names this store's queues, in a Redis or a database that other stores may share. */
  cluster: { id: string };
  /** The last minute's model calls, and older ones that are still in flight. `owner` is null once settled. */
  model_calls: { id: string; model: string; owner: string | null; at: number; tokens: number };
  /** Processes that were refused a call, and keep their place in line until `expires_at`. */
  model_turns: { model: string; owner: string; since: number; expires_at: number; tokens: number };
  model_pauses: { model: string; until: number };
  /** Tasks for remote agents that are served from a queue. `owner` is the worker that has taken one. */
  queue_tasks: {
    id: string;
    tenant: string;
    queue: string;
    run: string;
    path: string;
    attempt: number;
    message: string;
    owner: string | null;
    at: number;
  };
}

export function clusterTables(db: Db): Kysely<ClusterTables> {
  return db.withTables<Pick<ClusterTables, keyof ClusterTables>>();
}

/** Run after every migration, so each must be harmless to repeat. */
export const CLUSTER_TABLES: readonly string[] = [
  "create table if not exists cluster (id text primary key)",
  "insert into cluster select left(gen_random_uuid()::text, 13) where not exists (select from cluster)",
  `create table if not exists model_calls (
    id text primary key, model text not null, owner text, at bigint not null, tokens bigint not null)`,
  "create index if not exists model_calls_by_age on model_calls (model, at)",
  "create index if not exists model_calls_by_owner on model_calls (owner) where owner is not null",
  `create table if not exists model_turns (
    model text not null, owner text not null, since bigint not null, expires_at bigint not null,
    tokens bigint not null, primary key (model, owner))`,
  "create table if not exists model_pauses (model text primary key, until bigint not null)",
  `create table if not exists queue_tasks (
    id text primary key, tenant text not null, queue text not null, run text not null, path text not null,
    attempt integer not null, message text not null, owner text, at bigint not null)`,
  "create index if not exists queue_tasks_waiting on queue_tasks (queue, at) where owner is null",
  "create index if not exists queue_tasks_taken on queue_tasks (queue) where owner is not null",
];
