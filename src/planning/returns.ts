import { isObject, type Json, type JsonObject, type JsonSchema, preview } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import { fits, templateMisfit } from "./fit.js";
import { withDollar } from "./link.js";
import { type Findings, faultAt, isTextList, quote } from "./read.js";
import { brokenReferences, isTask, referenceTypes, type Scope, suggestTask } from "./scope.js";
import { answerType, describeType, typeOfSchema, type Wanted } from "./types.js";

const TEXT = typeOfSchema({ type: "string" });

/** The findings are kept apart from the plan's, since a lead's `returns` is dropped if it has any fault. */
export function checkReturns(
  written: Json,
  scope: Scope,
  output: JsonSchema | undefined,
): Findings & Pick<Plan, "returns"> {
  const findings: Findings = { faults: [], repairs: [] };
  const wanted = answerType(output);
  const ids = typeof written === "string" ? [written] : written;
  if (isTextList(ids)) return { ...findings, returns: checkIds(ids, wanted, scope, findings) };
  if (isObject(ids)) return { ...findings, returns: checkFields(ids, wanted, scope, findings) };
  const got = preview(JSON.stringify(written), 60);
  findings.faults.push(
    `returns: expected a task's id, a list of ids, or an object of references, got ${got}.`,
  );
  return findings;
}

/** A task is named bare where it gives the answer, and with `$` where it gives a field of it. */
function checkIds(
  written: readonly string[],
  wanted: Wanted,
  scope: Scope,
  findings: Findings,
): Plan["returns"] {
  const { faults, repairs } = findings;
  const bare = (id: string): string => {
    if (!id.startsWith("$") || !isTask(id.slice(1), scope)) return id;
    repairs.push(`returns: read ${quote(id)} as ${quote(id.slice(1))}.`);
    return id.slice(1);
  };
  const ids = [...new Set(written.map(bare))];
  const joined = ids.length > 1;
  if (joined && !fits(TEXT, wanted)) {
    faults.push(
      `returns: several tasks are joined as text, and the team's output is ${describeType(wanted)}. Name one task.`,
    );
  }
  for (const id of ids) {
    const head = scope.heads.get(id);
    if (!head?.isTask) {
      const advice = id.includes(".")
        ? ' Name a whole task, or build the answer as {"field": "$task.field"}.'
        : suggestTask(id, scope);
      faults.push(`returns: there is no task ${quote(id)}.${advice}`);
    } else if (!joined) checkFit(`$${id}`, wanted, scope, findings);
    else if (!fits(head.type, TEXT)) {
      faults.push(
        `returns: task ${quote(id)} gives ${describeType(head.type)}, and only text can be joined. Name tasks that reply in words.`,
      );
    }
  }
  return joined ? ids : ids[0];
}

function checkFields(written: JsonObject, wanted: Wanted, scope: Scope, findings: Findings): JsonObject {
  const fields = Object.fromEntries(
    Object.entries(written).map(([name, value]) => [
      name,
      typeof value === "string" ? withDollar(value, `returns.${name}`, scope, findings) : value,
    ]),
  );
  for (const fault of brokenReferences(fields, scope, "returns")) findings.faults.push(fault);
  checkFit(fields, wanted, scope, findings);
  return fields;
}

function checkFit(template: Json, wanted: Wanted, scope: Scope, { faults }: Findings): void {
  for (const issue of templateMisfit(template, wanted, referenceTypes(scope))) {
    faults.push(`${faultAt("returns", issue)} Return what the team's output asks for.`);
  }
}
