import { sql } from "kysely";
import { digest } from "../core/digest.js";
import type { MemberRecord } from "../core/records.js";
import type { Lesson } from "../views/learning.js";
import { underTenantLock } from "./lock.js";
import type { Db } from "./prepared.js";
import { countReuse, dropTemplate, learnPlan } from "./templates.js";

/** Each result for a kind of request fades all the earlier ones by this much: to half after 23. */
const FADE = 0.97;

/** Members' records, by the router or team that they worked for. */
export interface Records {
  of(tenant: string, kind: string): Promise<ReadonlyMap<string, MemberRecord>>;
  all(tenant: string): Promise<({ kind: string; member: string } & MemberRecord)[]>;
  /** For what is learned outside a run, such as feedback. */
  add(tenant: string, kind: string, member: string, result: "good" | "bad"): Promise<void>;
}

/** What people have taught each router. */
export interface Examples {
  list(tenant: string, router: string): Promise<{ text: string; label: string }[]>;
  /** Nothing before the first lesson. */
  standing(tenant: string, router: string): Promise<Taught | undefined>;
  /** The label that was given to these very words. */
  labelOf(tenant: string, router: string, text: string): Promise<string | undefined>;
}

export interface Taught {
  /** It changes with every lesson. */
  readonly version: string;
  readonly firstAt: number;
  readonly lastAt: number;
}

const keyOf = (text: string): string => digest(JSON.stringify(text));

export function memberRecords(db: Db): Records {
  // A kind's clock is the number of its results. A row keeps its counts as of its own last one.
  const faded = async (tenant: string, kind?: string) => {
    const rows = await db
      .selectFrom("records")
      .selectAll()
      .where((eb) => eb.and({ tenant, kind }))
      .execute();
    const clocks = new Map<string, number>();
    for (const row of rows) clocks.set(row.kind, Math.max(clocks.get(row.kind) ?? 0, row.tick));
    return rows.map(({ kind, member, good, bad, tick }) => {
      const left = FADE ** ((clocks.get(kind) ?? tick) - tick);
      return { kind, member, good: good * left, bad: bad * left };
    });
  };
  return {
    of: async (tenant, kind) =>
      new Map((await faded(tenant, kind)).map(({ member, good, bad }) => [member, { good, bad }])),
    all: (tenant) => faded(tenant),
    add: (tenant, kind, member, result) =>
      underTenantLock(db, tenant, (tx) => learn(tx, tenant, { type: "result", kind, member, result }, 0)),
  };
}

export function taughtExamples(db: Db): Examples {
  const taught = (tenant: string, router: string) =>
    db.selectFrom("examples").where((eb) => eb.and({ tenant, router }));
  return {
    async list(tenant, router) {
      const rows = await taught(tenant, router).select(["body", "label"]).orderBy("tick").execute();
      return rows.map(({ body, label }) => ({ text: JSON.parse(body), label }));
    },
    async standing(tenant, router) {
      const end = (order: "asc" | "desc") =>
        taught(tenant, router).select(["tick", "at"]).orderBy("tick", order).limit(1).executeTakeFirst();
      const last = await end("desc");
      const first = last && (await end("asc"));
      return (
        first && { version: `${last.tick} ${last.at}`, firstAt: Number(first.at), lastAt: Number(last.at) }
      );
    },
    labelOf: async (tenant, router, text) =>
      (await taught(tenant, router).select("label").where("key", "=", keyOf(text)).executeTakeFirst())?.label,
  };
}

/** It only writes, since on PostgreSQL its statements are sent together with the commit. */
export async function learn(tx: Db, tenant: string, lesson: Lesson, at: number): Promise<void> {
  if (lesson.type === "plan") return learnPlan(tx, tenant, lesson, at);
  if ("template" in lesson) {
    await (lesson.type === "reused" ? countReuse : dropTemplate)(tx, tenant, lesson.template);
    return;
  }
  if (lesson.type === "example") {
    const { router, text, label } = lesson;
    const tick = sql<number>`(select coalesce(max(tick), 0) + 1 from examples where tenant = ${tenant} and router = ${router})`;
    await tx
      .insertInto("examples")
      .values({ tenant, router, key: keyOf(text), body: JSON.stringify(text), label, at, tick })
      .onConflict((conflict) =>
        conflict.columns(["tenant", "router", "key"]).doUpdateSet({ label, at, tick }),
      )
      .execute();
    return;
  }
  const { kind, member, result } = lesson;
  const tick = sql<number>`(select coalesce(max(tick), 0) + 1 from records where tenant = ${tenant} and kind = ${kind})`;
  // PostgreSQL fails on an underflow, so what has faded to nothing is set to nothing.
  const carried = (count: "good" | "bad") => {
    const [old, gap] = [sql.ref(`records.${count}`), sql`(excluded.tick - records.tick)`];
    const faded = sql`case when ${gap} > 1000 or ${old} < 1e-9 then 0 else ${old} * power(${sql.lit(FADE)}, ${gap}) end`;
    return sql<number>`${faded} + ${sql.ref(`excluded.${count}`)}`;
  };
  await tx
    .insertInto("records")
    .values({ tenant, kind, member, tick, good: Number(result === "good"), bad: Number(result === "bad") })
    .onConflict((conflict) =>
      conflict
        .columns(["tenant", "kind", "member"])
        .doUpdateSet({ tick: sql`excluded.tick`, good: carried("good"), bad: carried("bad") }),
    )
    .execute();
}

const TABLES = {
  templates: ["templates", "wordings", "slot_ranges"],
  records: ["records"],
  corrections: ["examples"],
} as const;

export async function forget(db: Db, tenant: string, kinds: readonly (keyof typeof TABLES)[]): Promise<void> {
  await underTenantLock(db, tenant, async (tx) => {
    for (const table of kinds.flatMap((kind) => TABLES[kind]))
      await tx.deleteFrom(table).where("tenant", "=", tenant).execute();
  });
}
