import type { Event } from "../../../core/events.js";
import { canonical, copy, isObject, type Json } from "../../../core/json.js";
import { approverOf } from "../../../core/kinds/tool/decide.js";
import { keyedWrite } from "../../../core/kinds/tool/keys.js";
import { inPlainWords } from "../../../core/kinds/tool/pending.js";
import { lackingScopes } from "../../../core/policy/permissions.js";
import { matterOf, type Rejection } from "../../../core/policy/rejections.js";
import type { Audience, FunctionName } from "../../../core/spec.js";
import type { Task, ToolTask } from "../../../core/state.js";
import { audienceOf, checkOptions, required } from "../../../define/options.js";
import type { RunContext, Runnable } from "../../../define/runnable.js";
import { APPROVAL } from "../../../define/tool.js";
import { validate } from "../../../schemas/schema.js";
import { isStandard } from "../../../schemas/standard.js";
import { failWith } from "../../../tools/failures.js";
import type { Services } from "../../services.js";
import { admitted, contextOf, invoke } from "../../user-code.js";

/** Of the pinned permissions and today's, the stricter applies. */
export function assertPermitted(
  { catalog }: Pick<Services, "catalog">,
  task: Task,
  runnable: Runnable,
): void {
  const scopes =
    task.spec === runnable.spec
      ? task.spec.scopes
      : [...new Set([...task.spec.scopes, ...runnable.spec.scopes])];
  const lacking = lackingScopes({ scopes }, task.run.start.requester);
  if (lacking.length > 0)
    failWith("forbidden", `"${runnable.name}" needs ${lacking.join(", ")}, which the requester lacks.`);
  const caller = task.parent?.kind === "agent" ? catalog.get(task.parent.spec.name) : undefined;
  if (caller && !caller.parts.includes(runnable)) {
    failWith("forbidden", `"${caller.name}" may no longer call "${runnable.name}".`);
  }
}

export async function admitInput(runnable: Runnable, given: Json, context: RunContext): Promise<Json> {
  const bind = runnable.spec.kind === "tool" ? runnable.spec.bind : undefined;
  if (!bind) return admitted(runnable, "input", given, context);
  const bound = Object.entries(bind).map(([field, source]) => {
    const value = source === "tenant" ? context.tenant : context.requester?.id;
    return [
      field,
      value ?? failWith("forbidden", `"${runnable.name}" acts for a requester, and this run has none.`),
    ];
  });
  const whole = { ...(isObject(given) && given), ...Object.fromEntries(bound) };
  return admitted(runnable, "input", whole, context);
}

export async function prepareTool(
  services: Pick<Services, "store">,
  task: ToolTask,
  tool: Runnable,
  value: Json,
  given?: Json,
): Promise<Event[]> {
  const { path } = task;
  const context = contextOf(task);
  const { dedupe, resource } = tool.code.functions;
  const keyFrom = async (name: FunctionName): Promise<string> => {
    const key = await invoke(tool, name, copy(value), context);
    if ((typeof key === "string" && key !== "") || Number.isFinite(key)) return String(key);
    failWith(
      "code-error",
      `The "${name}" of "${tool.name}" gave ${JSON.stringify(key)}, not text or a number.`,
    );
  };
  const businessKey = dedupe && (await keyFrom("dedupe"));
  // Nobody is asked to approve what has already been done.
  const known = businessKey && (await services.store.writeKeys.look(keyedWrite(task, businessKey, value)));
  if (known && known.state === "done") {
    return [
      { type: "task.prepared", path, value },
      { type: "task.done", path, value: known.result, replayOf: known.origin },
    ];
  }
  const prepared = {
    businessKey,
    resource: resource && (await keyFrom("resource")),
    approval: await approvalOf(task, tool, value),
    confirm: await confirmationOf(task, tool, value),
  };
  // Nobody is asked about a plain read, and copying the task to find that out slows a wide fan-out.
  const isPlainRead = task.spec.effect === "read" && !prepared.approval;
  const rejectedElsewhere = isPlainRead
    ? undefined
    : await rejectionsElsewhere(services, { ...task, ...prepared, input: value });
  return [{ type: "task.prepared", path, value, given, ...prepared, rejectedElsewhere }];
}

/** What the requester must say yes to, if the pinned tool or today's asks for that. */
async function confirmationOf(task: ToolTask, tool: Runnable, input: Json): Promise<string | undefined> {
  if (!task.spec.confirm && !("confirm" in tool.spec && tool.spec.confirm)) return undefined;
  const call = { ...task, input };
  const words = await invoke(tool, "confirm", copy(input), contextOf(call));
  return typeof words === "string" && words.trim() ? words : inPlainWords(call);
}

/** Only a call that a person will be asked about is looked up. */
async function rejectionsElsewhere(
  { store }: Pick<Services, "store">,
  task: ToolTask,
): Promise<Rejection[] | undefined> {
  if (!approverOf(task)) return undefined;
  const { tenant, key } = task.run.start;
  const found = await store.rejectionsOf(tenant, matterOf(task), key);
  return found.length > 0 ? found : undefined;
}

/** Undefined means the default. An approval that the run pinned is still needed if today's code has dropped it. */
export async function approvalOf(
  task: ToolTask,
  tool: Runnable,
  input: Json,
): Promise<Audience | false | undefined> {
  const pinned = task.spec;
  let today = tool.spec.kind === "tool" ? tool.spec.approval : undefined;
  if (tool.code.functions.approval) {
    const approval = await invoke(tool, "approval", copy(input), contextOf(task));
    checkOptions(`tool "${tool.name}"`, { approval }, { approval: required(APPROVAL) });
    today = approval !== false && audienceOf(isObject(approval) ? approval : true);
  }
  const pinnedDefault = pinned.approval === undefined && !pinned.functions.includes("approval");
  return today || pinned.approval || (pinnedDefault ? undefined : today);
}

/** An edit or a fallback is validated again, so it needs the input from before the schema's transforms. */
export async function untransformed(
  { spec, code }: Runnable,
  given: Json,
  admitted: Json,
): Promise<Json | undefined> {
  const mayRepeat = spec.kind === "tool" && (spec.writes || spec.waits || spec.fallbacks.length > 0);
  if (!mayRepeat || !code.input || !isStandard(code.input)) return undefined;
  const again = await validate(code.input, admitted);
  return again.ok && canonical(again.value) === canonical(admitted) ? undefined : given;
}
