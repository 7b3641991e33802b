import type { ExpressionBuilder } from "kysely";
import { digest } from "../core/digest.js";
import { canonical, type Json } from "../core/json.js";
import type { KeyedWrite, WriteChange } from "../core/kinds/tool/keys.js";
import type { Tables } from "./formats/schema.js";
import { underLock } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";

export type KeyState =
  | { readonly state: "free" }
  | { readonly state: "done"; readonly origin: string; readonly result: Json }
  /** `pending` is in flight elsewhere, `unknown` may have happened, `other` has different arguments. */
  | { readonly state: "pending" | "unknown" | "other"; readonly origin: string };

/**
 * A person's approval to write despite earlier writes that were claimed before these instants. It covers what they were
 * shown, and no doubt or conflict that arose after they were asked.
 */
export interface Despite {
  readonly unknown: number;
  readonly other: number;
}

/** Business keys: one write for each, across all of a tenant's runs. */
export function writeKeys(db: Db) {
  return {
    look: (write: KeyedWrite) => stateOf(db, write, { unknown: 0, other: 0 }),

    /** Takes the key if it is free. The journal's later commits say what became of the write. */
    claim: (write: KeyedWrite, despite: Despite, now: number): Promise<KeyState> =>
      underLock(db, `write ${identityOf(write).key}`, async (tx) => {
        const found = await stateOf(tx, write, despite);
        if (found.state === "free") await put(tx, write, "pending", null, now);
        return found;
      }),

    /** For a claim that was never acted on. It leaves alone that of a later attempt at the same task. */
    release: (write: KeyedWrite) => settleWrite(db, { write, status: "free" }, 0),
  };
}

/** Only its holder may free a key or put it in doubt. Anyone who learns the result may record it. */
export async function settleWrite(db: Db, change: WriteChange, now: number): Promise<void> {
  const { write } = change;
  if (change.status === "done") return put(db, write, "done", JSON.stringify(change.result), now);
  const held = { ...identityOf(write), run: write.run, path: write.path };
  const isHeld = (eb: ExpressionBuilder<Tables, "writes">) =>
    eb.and(held).and("status", "!=", "done").and("attempt", "<=", write.attempt);
  if (change.status === "free") await db.deleteFrom("writes").where(isHeld).execute();
  else await db.updateTable("writes").set({ status: "unknown" }).where(isHeld).execute();
}

async function stateOf(db: Db, write: KeyedWrite, despite: Despite): Promise<KeyState> {
  const { tenant, tool, key, args } = identityOf(write);
  const rows = await db
    .selectFrom("writes")
    .leftJoin("runs", "runs.key", "writes.run")
    .selectAll("writes")
    .select("runs.status as holder")
    .where("writes.tenant", "=", tenant)
    .where("tool", "=", tool)
    .where("writes.key", "=", key)
    .execute();
  const same = rows.find((row) => row.args === args);
  if (same?.status === "done")
    return { state: "done", origin: same.origin, result: JSON.parse(same.result ?? "") };
  const others = rows.filter(({ run, path }) => run !== write.run || path !== write.path);
  // A worker that has lost its run may claim late, when a later attempt already holds the key.
  if (same && !others.includes(same) && same.attempt > write.attempt)
    return { state: "unknown", origin: same.origin };
  const inFlight = others.find(({ status, holder }) => status === "pending" && holder === "running");
  if (inFlight) return { state: "pending", origin: inFlight.origin };
  if (same && others.includes(same) && same.claimed_at >= despite.unknown)
    return { state: "unknown", origin: same.origin };
  const other = others.find((row) => row !== same && row.claimed_at >= despite.other);
  return other ? { state: "other", origin: other.origin } : { state: "free" };
}

async function put(
  db: Db,
  write: KeyedWrite,
  status: "pending" | "done",
  result: string | null,
  now: number,
): Promise<void> {
  const { run, path, attempt, origin } = write;
  const held = { run, path, attempt, origin, status, result };
  await db
    .insertInto("writes")
    .values({ ...identityOf(write), ...held, claimed_at: now })
    .onConflict((conflict) =>
      conflict
        .columns(["tenant", "tool", "key", "args"])
        .doUpdateSet(status === "pending" ? { ...held, claimed_at: now } : held)
        .where("writes.status", "!=", "done"),
    )
    .execute();
}

function identityOf({ tenant, tool, key, input }: KeyedWrite) {
  return { tenant, tool, key: digest(JSON.stringify(key)), args: digest(canonical(input)) };
}
