import { needsOf, type Place, placeOf } from "../core/inputs.js";
import { preview, textOf } from "../core/json.js";
import { referencesIn } from "../core/references.js";
import { type AgentTask, failureOf, lineage, outputOf, type TeamTask } from "../core/state.js";
import { bullets, dataBlock, paragraphs } from "./conversation.js";

/**
 * All that an agent or a lead is told of its work: the goal and constraints of the plans above it,
 * its own task, and the results that it depends on. A request that stands alone is passed as it is.
 */
export function briefOf(task: AgentTask | TeamTask): string {
  const plans = lineage(task).filter((above) => above.kind === "plan");
  const [nearest] = plans;
  const place = placeOf(task);
  const input = task.input ?? null;
  if (!nearest && !place && typeof input === "string") return input;
  const goal = nearest && (nearest.plan.goal ?? preview(nearest.parent.input ?? null, 2000));
  return paragraphs(
    goal && `Goal of the team: ${goal}`,
    bullets("Constraints:", [...new Set(plans.toReversed().flatMap(({ plan }) => plan.constraints ?? []))]),
    place?.step.description && `Your task: ${place.step.description}`,
    input !== null && (isRequest(task, place) ? `Request: ${textOf(input)}` : dataBlock("input", input)),
    ...(place ? resultsFor(place) : []),
  );
}

/** An input that came from other tasks is data. One from the requester or a caller says what to do. */
function isRequest(task: AgentTask | TeamTask, place: Place | undefined): boolean {
  return !place || (typeof task.input === "string" && place.step.needs.length === 0);
}

/** A result that the input already draws on travels only by the fields that it names. */
function resultsFor(place: Place): string[] {
  const { graph, step } = place;
  const named = new Set(
    [...referencesIn([step.input ?? null, step.each ?? null])].map((one) => one.reference.source),
  );
  return needsOf(place).flatMap((need) => {
    const output = outputOf(need);
    const failure = failureOf(need);
    const source = `${need.id} (${need.spec.name})`;
    if (failure) return [`The result of ${source} is missing: it failed as "${failure.code}".`];
    return output === undefined || graph.kind === "flow" || named.has(need.id)
      ? []
      : [dataBlock(source, output)];
  });
}
