import { sql } from "kysely";
import { OF_LEAD } from "../core/classified.js";
import { digest } from "../core/digest.js";
import type { MemberRecord } from "../core/records.js";
import type { Lesson } from "../views/learning.js";
import type { ExampleLesson } from "../views/plan-lessons.js";
import { underTenantLock } from "./lock.js";
import type { Db } from "./prepared.js";
import { countReuse, dropTemplate, learnPlan } from "./templates.js";

/** Each result for a kind of request fades all the earlier ones by this much: to half after 23. */
const FADE = 0.97;

/** A team keeps this many of its lead's latest lessons for each tenant. */
export const MOST_LEAD_LESSONS = 500;

/** Members' records, by the router or team that they worked for. */
export interface Records {
  of(tenant: string, kind: string): Promise<ReadonlyMap<string, MemberRecord>>;
  all(tenant: string): Promise<({ kind: string; member: string } & MemberRecord)[]>;
  /** For what is learned outside a run, such as feedback. */
  add(tenant: string, kind: string, member: string, result: "good" | "bad"): Promise<void>;
}

/** What people have taught each router, and what each team's lead has taught its team. */
export interface Examples {
  list(tenant: string, router: string): Promise<{ text: string; label: string; corrected: boolean }[]>;
  /** Nothing before the first lesson. */
  standing(tenant: string, router: string): Promise<Taught | undefined>;
  /** The label that was given to these very words. */
  labelOf(tenant: string, router: string, text: string): Promise<string | undefined>;
  /** For what is learned outside a run, such as feedback. */
  add(tenant: string, lesson: ExampleLesson, at: number): Promise<void>;
}

export interface Taught {
  /** It changes with every lesson. */
  readonly version: string;
  /** The lessons so far, with those that have since been replaced. */
  readonly count: number;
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
      const rows = await taught(tenant, router)
        .select(["body", "label", "corrected"])
        .orderBy("tick")
        .execute();
      return rows.map(({ body, label, corrected }) => ({
        text: JSON.parse(body),
        label,
        corrected: corrected === 1,
      }));
    },
    async standing(tenant, router) {
      const end = (order: "asc" | "desc") =>
        taught(tenant, router).select(["tick", "at"]).orderBy("tick", order).limit(1).executeTakeFirst();
      const last = await end("desc");
      const first = last && (await end("asc"));
      return (
        first && {
          version: `${last.tick} ${last.at}`,
          count: Number(last.tick),
          firstAt: Number(first.at),
          lastAt: Number(last.at),
        }
      );
    },
    labelOf: async (tenant, router, text) =>
      (await taught(tenant, router).select("label").where("key", "=", keyOf(text)).executeTakeFirst())?.label,
    add: (tenant, lesson, at) => underTenantLock(db, tenant, (tx) => learnExample(tx, tenant, lesson, at)),
  };
}

/** It only writes, since on PostgreSQL its statements are sent together with the commit. */
export async function learn(tx: Db, tenant: string, lesson: Lesson, at: number): Promise<void> {
  if (lesson.type === "plan") return learnPlan(tx, tenant, lesson, at);
  if ("template" in lesson) {
    await (lesson.type === "reused" ? countReuse : dropTemplate)(tx, tenant, lesson.template);
    return;
  }
  if (lesson.type === "example") return learnExample(tx, tenant, lesson, at);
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

async function learnExample(tx: Db, tenant: string, lesson: ExampleLesson, at: number): Promise<void> {
  const { router, text, label } = lesson;
  const tick = sql<number>`(select coalesce(max(tick), 0) + 1 from examples where tenant = ${tenant} and router = ${router})`;
  const latest = { label, corrected: Number(lesson.corrected), at, tick };
  await tx
    .insertInto("examples")
    .values({ tenant, router, key: keyOf(text), body: JSON.stringify(text), ...latest })
    .onConflict((conflict) => conflict.columns(["tenant", "router", "key"]).doUpdateSet(latest))
    .execute();
  if (!router.endsWith(OF_LEAD)) return;
  const newestTooOld = tx
    .selectFrom("examples")
    .select("tick")
    .where((eb) => eb.and({ tenant, router }))
    .orderBy("tick", "desc")
    .limit(1)
    .offset(MOST_LEAD_LESSONS);
  await tx
    .deleteFrom("examples")
    .where((eb) => eb.and({ tenant, router }))
    .where("tick", "<=", newestTooOld)
    .execute();
}

export async function forget(
  db: Db,
  tenant: string,
  kinds: readonly ("templates" | "records" | "corrections")[],
): Promise<void> {
  await underTenantLock(db, tenant, async (tx) => {
    const from = (table: "templates" | "wordings" | "records") =>
      tx.deleteFrom(table).where("tenant", "=", tenant);
    const examples = tx.deleteFrom("examples").where("tenant", "=", tenant);
    const deletions = {
      templates: [from("templates"), from("wordings"), examples.where("router", "like", `%${OF_LEAD}`)],
      records: [from("records")],
      corrections: [examples.where("router", "not like", `%${OF_LEAD}`)],
    };
    for (const kind of kinds) for (const deletion of deletions[kind]) await deletion.execute();
  });
}
