/**
 * In format 1 a template had slots for its request's values: ⟨1⟩ inside text, and ⟨#1⟩ for a number. In a
 * wording, ⟨…⟩ stood for a value that the plan did not use. This takes such templates out of use, and keeps them.
 */

import { sql } from "kysely";
import { isList, isObject, type Json, type JsonSchema } from "../../core/json.js";
import type { Plan } from "../../core/plan.js";
import { parseReference } from "../../core/references.js";
import { holdsValueOf } from "../../learning/template.js";
import type { Db } from "../sql/prepared.js";
import { update, upsert } from "../sql/rows.js";
import { RETIRED, wordingId, wordingKey } from "../templates.js";

type Range = { readonly slot: number; readonly low: number; readonly high: number };

export async function retireSlots(tx: Db): Promise<void> {
  const templates = await tx.selectFrom("templates").select(["tenant", "id", "body"]).execute();
  for (const { tenant, id, body } of templates) {
    const plan: Plan = JSON.parse(body);
    const hasSlots = body.includes("⟨");
    const qualifies = (text: string): boolean =>
      !hasSlots && !text.includes("⟨") && !holdsValueOf(plan, text);
    if (await rekeyWordings(tx, tenant, id, qualifies)) continue;
    const ranges = sql<Range>`select slot, low, high from slot_ranges where tenant = ${tenant} and template = ${id}`;
    const rewritten = hasSlots && withReferences(plan, (await ranges.execute(tx)).rows);
    await update(tx, "templates", { tenant, id }, { version: RETIRED, ...rewritten });
  }
}

/** Says whether any of them can still be served. Those that differ only in case become one. */
async function rekeyWordings(
  tx: Db,
  tenant: string,
  template: string,
  qualifies: (text: string) => boolean,
): Promise<boolean> {
  const removed = tx.deleteFrom("wordings").where((eb) => eb.and({ tenant, template }));
  const old = await removed.returning(["id", "body", "planned", "accepted_by", "at"]).execute();
  let isUsable = false;
  for (const row of old) {
    const { text }: { text: string } = JSON.parse(row.body);
    const key = qualifies(text) ? wordingKey(text) : RETIRED;
    isUsable ||= key !== RETIRED;
    const id = key === RETIRED ? row.id : wordingId(template, key);
    const wording = { ...row, tenant, template, id, key, body: JSON.stringify(text) };
    await upsert(tx, "wordings", ["tenant", "id"], wording, {
      planned: sql`wordings.planned + excluded.planned`,
      accepted_by: sql`coalesce(wordings.accepted_by, excluded.accepted_by)`,
    });
  }
  return isUsable;
}

/** The plan with a field of `$input` for each slot, and the schema of that input. */
function withReferences(plan: Plan, ranges: readonly Range[]): { body: string; input: string } {
  const properties: Record<string, JsonSchema> = {};
  const field = (name: string, schema: JsonSchema): string => {
    properties[name] = schema;
    return `$input.${name}`;
  };
  const rewrite = (value: Json): Json => {
    if (isList(value)) return value.map(rewrite);
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rewrite(item)]));
    if (typeof value !== "string") return value;
    // The input is now an object, so the request itself becomes one of its fields.
    if (parseReference(value)?.source === "input") return field("request", {}) + value.slice("$input".length);
    const [, numeric, slot] = /^⟨(#?)(\d+)⟩$/.exec(value) ?? [];
    if (slot) {
      const range = ranges.find((one) => one.slot === Number(slot));
      const seen = range && { description: `It was planned for ${range.low} to ${range.high}.` };
      return field(`slot${slot}`, { type: numeric ? "number" : "string", ...seen });
    }
    // A reference is a whole string, so text with a slot inside it becomes a field of its own.
    const name = `text${Object.keys(properties).length + 1}`;
    return value.includes("⟨") ? field(name, { type: "string", description: value }) : value;
  };
  const tasks = plan.tasks.map(({ input, each, ...task }) => ({
    ...task,
    input: input === undefined ? undefined : rewrite(input),
    each: each === undefined ? undefined : rewrite(each),
  }));
  const returns = isObject(plan.returns) ? rewrite(plan.returns) : plan.returns;
  return {
    body: JSON.stringify({ ...plan, tasks, returns }),
    input: JSON.stringify({ type: "object", properties, required: Object.keys(properties) }),
  };
}
