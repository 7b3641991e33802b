import { type Expression, sql } from "kysely";
import { groupBy } from "../core/collections/maps.js";
import { digest } from "../core/digest.js";
import { canonical } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import type { PlanLesson } from "../learning/plan-lessons.js";
import { holdsValueOf, LONGEST_REQUEST, wordingOf } from "../learning/template.js";
import type { Template } from "../views/types.js";
import type { Tables } from "./formats/schema.js";
import { tenantLock, underLock } from "./sql/lock.js";
import type { Db } from "./sql/prepared.js";
import { update, upsert } from "./sql/rows.js";

/** Beyond this many for a tenant, the wordings longest unseen make way. */
const MOST_WORDINGS = 5000;

/** As a wording's key or a template's version: it came from an older format, and is kept but never reused. */
export const RETIRED = "";

/** Plans that succeeded and hold no value from their request, for one tenant. */
export function templates(db: Db, tenant: string) {
  const wordings = db.selectFrom("wordings").where("wordings.tenant", "=", tenant);
  return {
    /** The plan that a person accepted for this wording. Nothing if they accepted two. */
    async recall(contracts: string, request: string): Promise<{ template: string; plan: Plan } | undefined> {
      if (request.length > LONGEST_REQUEST) return undefined;
      const rows = await wordings
        .innerJoin("templates", (join) =>
          join.onRef("templates.id", "=", "template").on("templates.tenant", "=", tenant),
        )
        .select(["template", "templates.body"])
        .where("key", "=", wordingKey(request))
        .where("accepted_by", "is not", null)
        .execute();
      const fitting = rows
        .map(({ template, body }): { template: string; plan: Plan } => ({ template, plan: JSON.parse(body) }))
        .filter(({ template, plan }) => template === templateId(contracts, plan));
      return fitting.length === 1 ? fitting[0] : undefined;
    },

    /** Those that would save the most tokens if a person accepted them come first. */
    async list(): Promise<Template[]> {
      const all = await db.selectFrom("templates").selectAll().where("tenant", "=", tenant).execute();
      const said = groupBy(
        await wordings.selectAll().orderBy("at").orderBy("id").execute(),
        (row) => row.template,
      );
      return all
        .map((row) => templateView(row, said.get(row.id) ?? []))
        .filter(({ wordings }) => wordings.length > 0)
        .sort((a, b) => b.wouldSave - a.wouldSave || b.saved - a.saved);
    },

    /** Covers the wordings named, or else all that it has now. One that comes later is proposed afresh. */
    async accept(id: string, by: string, only?: readonly string[]): Promise<boolean> {
      const { numUpdatedRows } = await underLock(db, tenantLock(tenant), (tx) => {
        const query = tx
          .updateTable("wordings")
          .set({ accepted_by: by })
          .where((eb) => eb.and({ tenant, template: id }))
          .where("key", "!=", RETIRED);
        return (only ? query.where("id", "in", ["", ...only]) : query).executeTakeFirst();
      });
      return numUpdatedRows > 0;
    },

    /** Stops proposing the team's plans for this wording. What a person has accepted stays. */
    async withdraw(team: string, request: string): Promise<void> {
      await underLock(db, tenantLock(tenant), (tx) =>
        tx
          .deleteFrom("wordings")
          .where((eb) => eb.and({ tenant, key: wordingKey(request) }))
          .where("accepted_by", "is", null)
          .where("template", "in", idsOf(tx, tenant).where("team", "=", team))
          .execute(),
      );
    },

    drop: (id: string): Promise<boolean> =>
      underLock(db, tenantLock(tenant), (tx) => dropTemplate(tx, tenant, id)),
  };
}

function templateView(row: Tables["templates"], said: readonly Tables["wordings"][]): Template {
  const { id, team, body, input, writes, reused, tokens } = row;
  const usable = said.filter(({ key }) => key !== RETIRED);
  const waiting = usable.filter(({ accepted_by }) => accepted_by === null);
  return {
    id,
    team,
    plan: JSON.parse(body),
    ...(input !== null && { input: JSON.parse(input) }),
    writes: writes === 1,
    status: usable.length === 0 ? "retired" : waiting.length > 0 ? "proposed" : "in-use",
    wordings: said.map((wording) => ({
      id: wording.id,
      text: JSON.parse(wording.body),
      planned: wording.planned,
      ...(wording.accepted_by !== null && { acceptedBy: wording.accepted_by }),
    })),
    reused,
    saved: reused * tokens,
    wouldSave: tokens * waiting.reduce((total, { planned }) => total + planned, 0),
  };
}

/** The id covers the contracts, so a template serves only the team and the scopes that it was planned for. */
function templateId(contracts: string, plan: Plan): string {
  return digest(canonical([contracts, plan])).slice(0, 16);
}

export function wordingKey(request: string): string {
  return digest(JSON.stringify(wordingOf(request)));
}

export function wordingId(template: string, key: string): string {
  return digest(template + key).slice(0, 16);
}

function idsOf(tx: Db, tenant: string) {
  return tx.selectFrom("templates").select("id").where("tenant", "=", tenant);
}

export async function dropTemplate(tx: Db, tenant: string, id: string): Promise<boolean> {
  return (await dropAll(tx, tenant, idsOf(tx, tenant).where("id", "=", id))) > 0;
}

async function dropAll(tx: Db, tenant: string, ids: Expression<{ id: string }>): Promise<bigint> {
  await tx
    .deleteFrom("wordings")
    .where("tenant", "=", tenant)
    .where(sql<boolean>`template in ${ids}`)
    .execute();
  const dropped = tx.deleteFrom("templates").where("tenant", "=", tenant).where(sql<boolean>`id in ${ids}`);
  return (await dropped.executeTakeFirst()).numDeletedRows;
}

export function countReuse(tx: Db, tenant: string, id: string): Promise<void> {
  return update(tx, "templates", { tenant, id }, { reused: sql`reused + 1` });
}

export async function learnPlan(tx: Db, tenant: string, lesson: PlanLesson, at: number): Promise<void> {
  const { team, version, contracts, request, writes, tokens } = lesson;
  // A goal paraphrases the request, values and all. Without one, members get the request itself.
  const { goal: _, ...plan } = lesson.plan;
  if (request.length > LONGEST_REQUEST || holdsValueOf(plan, request)) return;
  const outdated = idsOf(tx, tenant).where("team", "=", team).where("version", "not in", [version, RETIRED]);
  await dropAll(tx, tenant, outdated);
  const id = templateId(contracts, plan);
  const template = { tenant, id, team, version, body: JSON.stringify(plan), writes: Number(writes), tokens };
  await upsert(tx, "templates", ["tenant", "id"], { ...template, reused: 0 }, { tokens, version });
  const key = wordingKey(request);
  const wording = { tenant, id: wordingId(id, key), template: id, key, body: JSON.stringify(request), at };
  const again = { at, planned: sql<number>`wordings.planned + 1` };
  await upsert(tx, "wordings", ["tenant", "id"], { ...wording, planned: 1 }, again);
  // Counting them is linear, so it is done for one new wording in 256.
  if (key.startsWith("00")) await dropOldest(tx, tenant);
}

async function dropOldest(tx: Db, tenant: string): Promise<void> {
  const own = tx.selectFrom("wordings").where("tenant", "=", tenant);
  const oldest = own
    .select("id")
    .where("accepted_by", "is", null)
    .where("key", "!=", RETIRED)
    .orderBy("at", "desc")
    .limit(MOST_WORDINGS)
    .offset(MOST_WORDINGS);
  await tx.deleteFrom("wordings").where("tenant", "=", tenant).where("id", "in", oldest).execute();
  await dropAll(tx, tenant, idsOf(tx, tenant).where("id", "not in", own.select("template")));
}
