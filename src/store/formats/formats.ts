import { RECORDS_BY_PERSON } from "../records.js";
import { REJECTIONS_TABLE } from "../rejections.js";
import { REMOTE_TABLES } from "../remote/tables.js";
import { createSearchTables } from "../search/tables.js";
import { SERVER_TABLES } from "../server/tables.js";
import type { Db } from "../sql/prepared.js";
import { FACT_TABLES } from "../threads/facts.js";
import { messagesFromRuns } from "../threads/from-format-1.js";
import { MESSAGE_TABLES } from "../threads/tables.js";
import { UNCHECKED_TABLE } from "../unchecked.js";
import { retireSlots } from "./format-2.js";

const CALL_TOTALS = `tenant text not null, day text not null, agent text not null, model text not null,
  prompt text not null, calls integer not null, input bigint not null, output bigint not null,
  cached bigint not null, reasoning bigint not null, usd double precision not null, unpriced integer not null`;

/** A statement, or code for what SQL cannot say. */
type Change = string | ((tx: Db) => Promise<void>);

/** Each entry takes a store from one format to the next. A released entry never changes. */
export const MIGRATIONS: readonly (readonly Change[])[] = [
  [
    `create table specs (
      tenant text not null, hash text not null, body text not null, primary key (tenant, hash))`,
    `create table runs (
      key text primary key, tenant text not null, id text not null, name text not null,
      spec text not null, given text not null, request text not null, requester text,
      thread text, exchange text,
      status text not null, usage text not null, seq integer not null, epoch integer not null,
      owner text, due_at bigint, strikes integer not null,
      started_at bigint not null, updated_at bigint not null)`,
    "create unique index runs_by_id on runs (tenant, id)",
    // It holds what a search reads, so that one which finds little does not visit every row.
    "create index runs_by_age on runs (tenant, key, name, id, request)",
    "create index runs_by_status on runs (tenant, status, key)",
    "create index runs_due on runs (due_at) where due_at is not null",
    "create index runs_by_owner on runs (owner) where owner is not null",
    `create table journal (
      tenant text not null, run text not null, seq integer not null, epoch integer not null,
      at bigint not null, events text not null, primary key (run, seq))`,
    `create table blobs (
      tenant text not null, run text not null, seq integer not null, body text not null,
      primary key (run, seq))`,
    `create table asks (
      tenant text not null, run text not null, path text not null, id text not null,
      addressee text, body text not null, primary key (run, path))`,
    "create index asks_by_age on asks (tenant, id)",
    `create table writes (
      tenant text not null, tool text not null, key text not null, args text not null,
      run text not null, path text not null, attempt integer not null, origin text not null,
      status text not null, result text, claimed_at bigint not null, primary key (tenant, tool, key, args))`,
    "create index runs_by_requester on runs (tenant, requester, key) where requester is not null",
    "create index runs_by_thread on runs (tenant, thread, key) where thread is not null",
    `create table calls (
      ${CALL_TOTALS}, run text not null, seq integer not null, run_id text not null, path text not null,
      at bigint not null, estimated integer not null, primary key (run, seq))`,
    "create index calls_by_day on calls (tenant, day)",
    `create table call_days (${CALL_TOTALS}, primary key (tenant, day, agent, model, prompt))`,
    `create table holds (
      tenant text not null, run text not null, path text not null, day text not null,
      tokens bigint not null, usd double precision not null, primary key (run, path))`,
    `create table run_days (
      tenant text not null, day text not null, status text not null, bucket integer not null,
      runs integer not null, first_try integer not null, replanned integer not null,
      intervened integer not null, primary key (tenant, day, status, bucket))`,
    `create table cache (
      tenant text not null, key text not null, body text not null, at bigint not null,
      expires_at bigint not null, primary key (tenant, key))`,
    "create index cache_by_expiry on cache (tenant, expires_at)",
    `create table notices (
      tenant text not null, id text primary key, body text not null, due_at bigint not null,
      tries integer not null, done text not null)`,
    "create index notices_due on notices (due_at)",
    `create table records (
      tenant text not null, kind text not null, member text not null, good double precision not null,
      bad double precision not null, tick bigint not null, primary key (tenant, kind, member))`,
    "create index records_by_age on records (tenant, kind, tick)",
    `create table examples (
      tenant text not null, router text not null, key text not null, body text not null,
      label text not null, at bigint not null, tick bigint not null, primary key (tenant, router, key))`,
    "create index examples_by_age on examples (tenant, router, tick)",
    `create table templates (
      tenant text not null, id text not null, team text not null, version text not null, body text not null,
      writes integer not null, reused integer not null, tokens integer not null,
      primary key (tenant, id))`,
    "create index templates_by_team on templates (tenant, team, version)",
    `create table slot_ranges (
      tenant text not null, template text not null, slot integer not null, low double precision not null,
      high double precision not null, primary key (tenant, template, slot))`,
    `create table wordings (
      tenant text not null, id text not null, template text not null, frame text not null, body text not null,
      planned integer not null, accepted_by text, at bigint not null, primary key (tenant, id))`,
    "create index wordings_by_frame on wordings (tenant, frame)",
    "create index wordings_by_template on wordings (tenant, template)",
    "create index wordings_by_age on wordings (tenant, at) where accepted_by is null",
    `create table schedules (
      tenant text not null, name text not null, last_tick bigint not null, primary key (tenant, name))`,
    ...SERVER_TABLES,
    ...REMOTE_TABLES,
  ],
  [
    "alter table examples add column corrected integer not null default 1",
    "alter table templates add column input text",
    "drop index wordings_by_frame",
    "alter table wordings rename column frame to key",
    "create index wordings_by_key on wordings (tenant, key)",
    retireSlots,
    "drop table slot_ranges",
    // Format 1 named a hold by its task, so nothing would lift one that a crash had left.
    "delete from holds",
    "create table relays (tenant text not null, run text not null, id text primary key, body text not null)",
    UNCHECKED_TABLE,
    ...RECORDS_BY_PERSON,
    "alter table examples add column person text not null default ''",
    "alter table examples add column opinion integer not null default 0",
    ...REJECTIONS_TABLE,
    createSearchTables,
    "alter table runs add column delegated integer not null default 0",
    `update runs set delegated = 1 where id like 'k-%' and exists (select 1 from journal
      where run = runs.key and events like '[{"type":"run.started",%"chain":{"id":"%","depth":%')`,
    ...MESSAGE_TABLES,
    ...FACT_TABLES,
    messagesFromRuns,
    "alter table runs drop column exchange",
  ],
];
