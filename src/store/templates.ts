import { digest } from "../core/digest.js";
import { canonical } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import { frameOf, generalise, instantiate, type Ranges, type Wording, widen } from "../planning/template.js";
import type { PlanLesson } from "../views/learning.js";
import type { Template } from "../views/types.js";
import { lock } from "./lock.js";
import type { Db } from "./prepared.js";

/** Beyond this many for a tenant, the wordings longest unseen make way. */
const MOST_WORDINGS = 5000;

/** Plans that succeeded, with their literals made slots, for one tenant. */
export function templates(db: Db, tenant: string) {
  const wordings = db.selectFrom("wordings").where("wordings.tenant", "=", tenant);
  return {
    /** A plan for this request, unless templates disagree or the one that fits awaits a person. */
    async recall(contracts: string, request: string): Promise<{ template: string; plan: Plan } | undefined> {
      const rows = await wordings
        .innerJoin("templates", (join) =>
          join.onRef("templates.id", "=", "template").on("templates.tenant", "=", tenant),
        )
        .select([
          "template",
          "wordings.body as wording",
          "templates.body as plan",
          "ranges",
          "writes",
          "accepted_by",
        ])
        .where("frame", "=", frameKey(contracts, frameOf(request)))
        .execute();
      const fitting = rows.flatMap((row) => {
        const plan = instantiate(
          request,
          JSON.parse(row.plan),
          JSON.parse(row.wording),
          JSON.parse(row.ranges),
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
      const query = db
        .updateTable("wordings")
        .set({ accepted_by: by })
        .where((eb) => eb.and({ tenant, template: id }));
      const { numUpdatedRows } = await (only
        ? query.where("id", "in", ["", ...only])
        : query
      ).executeTakeFirst();
      return numUpdatedRows > 0;
    },

    drop: (id: string): Promise<boolean> => db.transaction().execute((tx) => dropTemplate(tx, tenant, id)),
  };
}

function frameKey(contracts: string, frame: string): string {
  return digest(JSON.stringify([contracts, frame]));
}

export async function dropTemplate(tx: Db, tenant: string, id: string): Promise<boolean> {
  await tx
    .deleteFrom("wordings")
    .where((eb) => eb.and({ tenant, template: id }))
    .execute();
  return (
    (
      await tx
        .deleteFrom("templates")
        .where((eb) => eb.and({ tenant, id }))
        .executeTakeFirst()
    ).numDeletedRows > 0
  );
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
  await lock(tx, `records ${tenant}`);
  const outdated = tx
    .selectFrom("templates")
    .select("id")
    .where((eb) => eb.and({ tenant, team }))
    .where("version", "!=", version);
  for (const { id } of await outdated.execute()) await dropTemplate(tx, tenant, id);
  const body = JSON.stringify(general.template);
  const id = digest(canonical([contracts, general.template])).slice(0, 16);
  const known = await tx
    .selectFrom("templates")
    .select("ranges")
    .where((eb) => eb.and({ tenant, id }))
    .executeTakeFirst();
  const seen: Ranges = JSON.parse(known?.ranges ?? "{}");
  const ranges = JSON.stringify(widen(seen, general.quantities));
  await tx
    .insertInto("templates")
    .values({ tenant, id, team, version, body, ranges, writes: Number(writes), reused: 0, tokens })
    .onConflict((conflict) => conflict.columns(["tenant", "id"]).doUpdateSet({ ranges, tokens }))
    .execute();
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
  const unaccepted = tx
    .selectFrom("wordings")
    .select(["id", "template"])
    .where("tenant", "=", tenant)
    .where("accepted_by", "is", null);
  for (const old of await unaccepted.orderBy("at", "desc").limit(10).offset(MOST_WORDINGS).execute()) {
    await tx
      .deleteFrom("wordings")
      .where((eb) => eb.and({ tenant, id: old.id }))
      .execute();
    const others = tx
      .selectFrom("wordings")
      .select("id")
      .where((eb) => eb.and({ tenant, template: old.template }));
    if (!(await others.limit(1).executeTakeFirst())) await dropTemplate(tx, tenant, old.template);
  }
}
