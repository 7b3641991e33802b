import { sql } from "kysely";
import { OF_LEAD } from "../core/classified.js";
import { digest } from "../core/digest.js";
import type { Lesson } from "../learning/lessons.js";
import type { ExampleLesson } from "../learning/plan-lessons.js";
import type { Tables } from "./formats/schema.js";
import { learnResult } from "./records.js";
import { tenantLock, underLock } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";
import { rowsOf, upsert } from "./sql/rows.js";
import { countReuse, dropTemplate, learnPlan } from "./templates.js";

/** A team keeps this many of its lead's latest lessons for each tenant. */
export const MOST_LEAD_LESSONS = 500;

/** A team or router keeps only this many of one person's latest lessons, from their runs and from their corrections. */
export const MOST_OF_A_PERSON = { runs: 100, opinions: 20 };

export interface Taught {
  /** It changes with every lesson. */
  readonly version: string;
  /** The lessons so far, with those that have since been replaced. */
  readonly count: number;
  readonly firstAt: number;
  readonly lastAt: number;
}

const keyOf = (text: string): string => digest(JSON.stringify(text));

/** What people have taught each router, and what each team's lead has taught its team. */
export function taughtExamples(db: Db) {
  return {
    async list(
      tenant: string,
      router: string,
    ): Promise<{ text: string; label: string; corrected: boolean }[]> {
      const rows = await rowsOf(db, "examples", { tenant, router })
        .select(["body", "label", "corrected"])
        .orderBy("tick")
        .execute();
      return rows.map(({ body, label, corrected }) => ({
        text: JSON.parse(body),
        label,
        corrected: corrected === 1,
      }));
    },

    /** Nothing before the first lesson. */
    async standing(tenant: string, router: string): Promise<Taught | undefined> {
      const taught = rowsOf(db, "examples", { tenant, router }).select(["tick", "at"]);
      const end = (order: "asc" | "desc") => taught.orderBy("tick", order).limit(1).executeTakeFirst();
      const last = await end("desc");
      const first = last && (await end("asc"));
      return (
        first && { version: `${last.tick} ${last.at}`, count: last.tick, firstAt: first.at, lastAt: last.at }
      );
    },

    /** The label that was given to these very words. */
    async labelOf(tenant: string, router: string, text: string): Promise<string | undefined> {
      const example = rowsOf(db, "examples", { tenant, router, key: keyOf(text) });
      return (await example.select("label").executeTakeFirst())?.label;
    },

    /** For what is learned outside a run, such as feedback. */
    add: (tenant: string, lesson: ExampleLesson, at: number) =>
      underLock(db, tenantLock(tenant), (tx) => learnExample(tx, tenant, lesson, at)),
  };
}

/** It only writes, since on PostgreSQL its statements are sent together with the commit. */
export async function learn(tx: Db, tenant: string, lesson: Lesson, at: number): Promise<void> {
  if (lesson.type === "plan") return learnPlan(tx, tenant, lesson, at);
  if ("template" in lesson) {
    await (lesson.type === "reused" ? countReuse : dropTemplate)(tx, tenant, lesson.template);
    return;
  }
  return lesson.type === "example" ? learnExample(tx, tenant, lesson, at) : learnResult(tx, tenant, lesson);
}

async function learnExample(tx: Db, tenant: string, lesson: ExampleLesson, at: number): Promise<void> {
  const { router, text, label, source } = lesson;
  const from = { person: source?.person ?? "", opinion: Number(source?.isOpinion ?? false) };
  const tick = sql<number>`(select coalesce(max(tick), 0) + 1 from examples where tenant = ${tenant} and router = ${router})`;
  const latest = { label, corrected: Number(lesson.corrected), at, tick, ...from };
  const row = { tenant, router, key: keyOf(text), body: JSON.stringify(text), ...latest };
  await upsert(tx, "examples", ["tenant", "router", "key"], row, latest);
  const most = MOST_OF_A_PERSON[source?.isOpinion ? "opinions" : "runs"];
  if (source) await keepLatest(tx, { tenant, router, ...from }, most);
  if (router.endsWith(OF_LEAD)) await keepLatest(tx, { tenant, router }, MOST_LEAD_LESSONS);
}

async function keepLatest(tx: Db, among: Partial<Tables["examples"]>, most: number): Promise<void> {
  const newestTooOld = rowsOf(tx, "examples", among)
    .select("tick")
    .orderBy("tick", "desc")
    .limit(1)
    .offset(most);
  await tx
    .deleteFrom("examples")
    .where((eb) => eb.and(among))
    .where("tick", "<=", newestTooOld)
    .execute();
}

export async function forget(
  db: Db,
  tenant: string,
  kinds: readonly ("templates" | "records" | "corrections")[],
): Promise<void> {
  await underLock(db, tenantLock(tenant), async (tx) => {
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
