import type { Expression } from "kysely";
import { sql } from "kysely";
import { digest } from "../core/digest.js";
import { canonical } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import { generalise, instantiate, type Ranges, type Wording } from "../planning/template.js";
import { frameOf } from "../planning/template-words.js";
import type { PlanLesson } from "../views/learning.js";
import type { Template } from "../views/types.js";
import { underTenantLock } from "./lock.js";
import type { Db } from "./prepared.js";

/** Beyond this many for a tenant, the wordings longest unseen make way. */
const MOST_WORDINGS = 5000;

/** Plans that succeeded, with their literals made slots, for one tenant. */
export function templates(db: Db, tenant: string) {
  const wordings = db.selectFrom("wordings").where("wordings.tenant", "=", tenant);
  return {
    /** A plan for this request, unless templates disagree or the one that fits awaits a person. */
    async recall(
      contracts: string,
      request: string,
    ): Promise<{ template: string; plan: Plan; writes: number } | undefined> {
      const rows = await wordings
        .innerJoin("templates", (join) =>
          join.onRef("templates.id", "=", "template").on("templates.tenant", "=", tenant),
        )
        .select(["template", "wordings.body as wording", "templates.body as plan", "writes", "accepted_by"])
        .where("frame", "=", frameKey(contracts, frameOf(request)))
        .execute();
      const ranges = new Map<string, Ranges>();
      for (const { template } of rows) {
        const slots = await db
          .selectFrom("slot_ranges")
          .selectAll()
          .where((eb) => eb.and({ tenant, template }))
          .execute();
        ranges.set(template, Object.fromEntries(slots.map(({ slot, low, high }) => [slot, [low, high]])));
      }
      const fitting = rows.flatMap((row) => {
        const plan = instantiate(
          request,
          JSON.parse(row.plan),
          JSON.parse(row.wording),
          ranges.get(row.template) ?? {},
        );
        return plan ? [{ ...row, plan }] : [];
      });
      const agree = new Set(fitting.map(({ plan }) => canonical(plan))).size === 1;
      return agree ? fitting.find(({ writes, accepted_by }) => !writes || accepted_by !== null) : undefined;
    },

    /** Those that would save the most tokens if a person accepted them come first. */
    async list(): Promise<Template[]> {
      const all = await db.selectFrom("templates").selectAll().where("tenant", "=", tenant).execute();
      const said = new Map<string, Template["wordings"][number][]>();
      for (const row of await wordings.selectAll().orderBy("at").execute()) {
        const { text }: Wording = JSON.parse(row.body);
        const wording = {
          id: row.id,
          text,
          planned: row.planned,
          ...(row.accepted_by !== null && { acceptedBy: row.accepted_by }),
        };
        said.set(row.template, [...(said.get(row.template) ?? []), wording]);
      }
      const listed = all.map(({ id, team, body, writes, reused, tokens }): Template => {
        const own = said.get(id) ?? [];
        const waiting = writes ? own.filter(({ acceptedBy }) => acceptedBy === undefined) : [];
        const wouldSave = tokens * waiting.reduce((total, { planned }) => total + planned, 0);
        const status = waiting.length > 0 ? "proposed" : "in-use";
        return {
          id,
          team,
          plan: JSON.parse(body),
          writes: writes === 1,
          status,
          wordings: own,
          reused,
          saved: reused * tokens,
          wouldSave,
        };
      });
      return listed
        .filter(({ wordings }) => wordings.length > 0)
        .sort((a, b) => b.wouldSave - a.wouldSave || b.saved - a.saved);
    },

    /** Covers the wordings named, or else all that it has now. One that comes later is proposed afresh. */
    async accept(id: string, by: string, only?: readonly string[]): Promise<boolean> {
      const { numUpdatedRows } = await underTenantLock(db, tenant, (tx) => {
        const query = tx
          .updateTable("wordings")
          .set({ accepted_by: by })
          .where((eb) => eb.and({ tenant, template: id }));
        return (only ? query.where("id", "in", ["", ...only]) : query).executeTakeFirst();
      });
      return numUpdatedRows > 0;
    },

    drop: (id: string): Promise<boolean> => underTenantLock(db, tenant, (tx) => dropTemplate(tx, tenant, id)),
  };
}

function frameKey(contracts: string, frame: string): string {
  return digest(JSON.stringify([contracts, frame]));
}

export async function dropTemplate(tx: Db, tenant: string, id: string): Promise<boolean> {
  return (
    (await dropAll(
      tx,
      tenant,
      tx
        .selectFrom("templates")
        .select("id")
        .where((eb) => eb.and({ tenant, id })),
    )) > 0
  );
}

async function dropAll(tx: Db, tenant: string, ids: Expression<{ id: string }>): Promise<bigint> {
  for (const table of ["wordings", "slot_ranges"] as const) {
    await tx.deleteFrom(table).where("tenant", "=", tenant).where(sql<boolean>`template in ${ids}`).execute();
  }
  const dropped = tx.deleteFrom("templates").where("tenant", "=", tenant).where(sql<boolean>`id in ${ids}`);
  return (await dropped.executeTakeFirst()).numDeletedRows;
}

export async function countReuse(tx: Db, tenant: string, id: string): Promise<void> {
  await tx
    .updateTable("templates")
    .set((eb) => ({ reused: eb("reused", "+", 1) }))
    .where((eb) => eb.and({ tenant, id }))
    .execute();
}

export async function learnPlan(tx: Db, tenant: string, lesson: PlanLesson, at: number): Promise<void> {
  const { team, version, contracts, request, plan, choices, writes, tokens } = lesson;
  const general = generalise(request, plan, new Set(choices));
  if (!general) return;
  const ofTeam = tx
    .selectFrom("templates")
    .select("id")
    .where((eb) => eb.and({ tenant, team }));
  await dropAll(tx, tenant, ofTeam.where("version", "!=", version));
  const id = digest(canonical([contracts, general.template])).slice(0, 16);
  await tx
    .insertInto("templates")
    .values({
      tenant,
      id,
      team,
      version,
      body: JSON.stringify(general.template),
      writes: Number(writes),
      reused: 0,
      tokens,
    })
    .onConflict((conflict) => conflict.columns(["tenant", "id"]).doUpdateSet({ tokens }))
    .execute();
  for (const [slot, value] of Object.entries(general.quantities)) {
    const low = sql<number>`case when excluded.low < slot_ranges.low then excluded.low else slot_ranges.low end`;
    const high = sql<number>`case when excluded.high > slot_ranges.high then excluded.high else slot_ranges.high end`;
    await tx
      .insertInto("slot_ranges")
      .values({ tenant, template: id, slot: Number(slot), low: value, high: value })
      .onConflict((conflict) => conflict.columns(["tenant", "template", "slot"]).doUpdateSet({ low, high }))
      .execute();
  }
  const wording = JSON.stringify(general.wording);
  const frame = frameKey(contracts, general.wording.frame);
  await tx
    .insertInto("wordings")
    .values({
      tenant,
      id: digest(id + wording).slice(0, 16),
      template: id,
      frame,
      body: wording,
      planned: 1,
      accepted_by: null,
      at,
    })
    .onConflict((conflict) =>
      conflict
        .columns(["tenant", "id"])
        .doUpdateSet((eb) => ({ at, planned: eb("wordings.planned", "+", 1) })),
    )
    .execute();
  // Counting them is linear, so it is done for one new wording in 256.
  if (!frame.startsWith("00")) return;
  const own = tx.selectFrom("wordings").where("tenant", "=", tenant);
  const oldest = own
    .select("id")
    .where("accepted_by", "is", null)
    .orderBy("at", "desc")
    .limit(MOST_WORDINGS)
    .offset(MOST_WORDINGS);
  await tx.deleteFrom("wordings").where("tenant", "=", tenant).where("id", "in", oldest).execute();
  await dropAll(
    tx,
    tenant,
    tx
      .selectFrom("templates")
      .select("id")
      .where("tenant", "=", tenant)
      .where("id", "not in", own.select("template")),
  );
}
