import type { CallPlan, Event } from "../../../core/events.js";
import { textOf } from "../../../core/json.js";
import { plansOf } from "../../../core/kinds/team/planned.js";
import { economyOf, hasMoneyLimit } from "../../../core/policy/budget.js";
import { failureOf, limitOf, type ModelTask, newChild, type TeamTask } from "../../../core/state.js";
import { digestOfPrompt, modelOf, type Prompt, promptOf, textOfPrompt } from "../../../prompts/prompt.js";
import { checkRecordedCall, recordedReply } from "../../../replay/rehearsal.js";
import { failWith } from "../../../tools/failures.js";
import { promptVersionOf } from "../../drive/instructions.js";
import { available, pin, rosterOf, shortListOf } from "../../members.js";
import type { Services } from "../../services.js";
import { hasOuterBudgets } from "../../spending/payment.js";
import { takeViews } from "../tool/views.js";

/** Chat templates add tokens of their own, for each message and for the tools. */
const TEMPLATE_TOKENS = { call: 64, message: 16, tools: 512 };

/** Settles how a model call will be made, or first asks for the summaries that its prompt needs. */
export async function prepareCall(services: Services, task: ModelTask): Promise<Event[]> {
  const { models } = services;
  const { path, owner } = task;
  const mustChoose =
    owner.kind === "team" && (owner.spec.admits || owner.spec.members.length > limitOf(owner, "shortList"));
  if (mustChoose && task.role === "plan" && !task.offered) return offerMembers(services, owner, path);
  const economy = economyOf(task);
  const constrained = isConstrained(services, task, modelOf(task, economy));
  const prompt = promptOf(task, economy, constrained);
  const { model, builder, system, messages, tools } = prompt;
  const views = await takeViews(services, task, builder.manifest);
  if (views.length > 0) return views;
  const summaries = [...builder.wanted].filter(([id]) => !task.children.some((child) => child.id === id));
  if (summaries.length > 0)
    return summaries.map(([id, value]) => newChild(task, id, { kind: "model", role: "summary", value }));
  const { call, message, tools: forTools } = TEMPLATE_TOKENS;
  const template = call + message * messages.length + (tools.length > 0 ? forTools : 0);
  const sent = textOfPrompt(prompt);
  const promptBytes = template + Buffer.byteLength(sent);
  // A recorded reply costs nothing, and looking a model up needs its key.
  const isPaid = !task.run.start.rehearsal?.offline && !recordedReply(task);
  const priced = isPaid && hasMoneyLimit(task);
  const isShared = hasOuterBudgets(services, task);
  const price = priced || (isPaid && isShared) ? await models.priceOf(model) : undefined;
  if (priced && !price)
    failWith("bad-config", `The model "${model}" has no known price, and is under a limit in money.`);
  const terms = isPaid ? models.termsOf(model) : undefined;
  // A fallback has a tokeniser of its own, so one model's count of the last turn says nothing of another's.
  const grown = terms?.hasFallbacks ? undefined : boundFromLastTurn(task, prompt, promptBytes);
  const plan: CallPlan = {
    model,
    economy,
    constrained: constrained || undefined,
    price,
    allowance: terms?.allowance,
    deferred: !terms || terms.queues || isShared || undefined,
    promptBytes,
    manifest: builder.manifest,
    inputBound: Math.min(promptBytes, grown ?? promptBytes),
    promptVersion: promptVersionOf(services, task, system),
    promptDigest: digestOfPrompt(sent),
  };
  return [{ type: "task.prepared", path, call: plan }, ...checkRecordedCall(task, plan.promptDigest)];
}

/** An agent or a lead that has once written text in place of a call is constrained from then on. */
function isConstrained(
  { models }: Pick<Services, "models">,
  { owner, role, run, path }: ModelTask,
  model: string,
): boolean {
  if (role !== "turn" && role !== "answer" && role !== "plan") return false;
  const recorded = run.start.rehearsal?.recording?.[path];
  if (recorded) return recorded.reply?.constrained === true;
  const last = owner.children.findLast((one) => one.kind === "model" && one.role === role && one.end);
  const reading = last?.kind === "model" ? last.reply?.reading : undefined;
  const hasSlipped =
    (last?.kind === "model" && last.call?.constrained) || (reading?.kind === "faults" && reading.uncalled);
  return models.calling.isConstrained(model, run.start.tenant, Boolean(hasSlipped));
}

/**
 * No tokeniser makes more than one token of a byte, in any language, so a prompt's bytes bound its
 * tokens. Where it only adds to the last turn's, whose count is known, just the new bytes are needed.
 */
function boundFromLastTurn(
  task: ModelTask,
  { model, builder, schema }: Prompt,
  bytes: number,
): number | undefined {
  const last =
    task.role === "turn"
      ? task.owner.children.findLast((one) => one.kind === "model" && one.index < task.index)
      : undefined;
  if (last?.kind !== "model" || !last.call || !last.reply || last.reply.usage.estimated) return undefined;
  const { manifest, promptBytes } = last.call;
  const shared = JSON.stringify(builder.manifest.slice(0, manifest.length)) === JSON.stringify(manifest);
  // A constrained turn's schema changes from turn to turn, so its prompt does not only grow.
  return shared && last.call.model === model && !schema
    ? last.reply.usage.inputTokens + bytes - promptBytes
    : undefined;
}

/** Picks the members that a lead is shown, so that its prompt does not grow with the registry. */
async function offerMembers(
  services: Pick<Services, "catalog" | "remotes">,
  team: TeamTask,
  path: string,
): Promise<Event[]> {
  const roster = await rosterOf(services, team);
  const last = plansOf(team).at(-1);
  const need = [
    team.step?.description ?? "",
    (last && failureOf(last)?.message) ?? "",
    textOf(team.input ?? ""),
  ].join("\n");
  const among = available(roster, team.run);
  const members = shortListOf(roster, among, need, limitOf(team, "shortList"));
  if (members.length === 0)
    failWith(
      "no-member",
      `"${team.spec.name}" has no member that is healthy and within the requester's scopes.`,
    );
  return [
    ...pin(team.run, members),
    { type: "members.offered", path, members: members.map(({ name }) => name) },
  ];
}
