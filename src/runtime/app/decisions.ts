import { isTakeoverId } from "../../conversation/staff.js";
import type { Attachment } from "../../core/attachments.js";
import { ConvokeError } from "../../core/errors.js";
import { isObject, type Json, textOf } from "../../core/json.js";
import { unboundOf, withBound } from "../../core/kinds/tool/spec.js";
import {
  type AskKind,
  isForRequester,
  type OpenAsk,
  runKeyOfAsk,
  type Verdict,
} from "../../core/policy/asks.js";
import type { RunState, Task } from "../../core/state.js";
import type { FileInput } from "../../files/read.js";
import { checkPlan } from "../../planning/check.js";
import { nextPlanContext } from "../../planning/context.js";
import { type Schema, validate } from "../../schemas/schema.js";
import type { RunHeader } from "../../store/journal.js";
import { isInThread } from "../../views/messages.js";
import { appendLocked } from "../append.js";
import { attachedEvent, guardFiles, guardWordsTo } from "../guarded-text.js";
import { Journal } from "../journal.js";
import type { Services } from "../services.js";
import { readAttachments, withHandles } from "./attach.js";

export interface Ruling {
  readonly verdict: Exclude<Verdict, "expired" | "withdrawn">;
  readonly by: string;
  readonly reason?: string;
  readonly value?: Json;
}

/** A decision that came as a message in the ask's thread. With `isRepeat`, the thread has that message already. */
export interface AsMessage {
  readonly id?: string;
  readonly text?: string;
  readonly files?: readonly FileInput[];
  readonly isRepeat?: boolean;
}

const TAKES: Readonly<Record<AskKind, readonly Verdict[]>> = {
  approval: ["approved", "rejected"],
  "plan-review": ["approved", "rejected"],
  "write-conflict": ["approved", "rejected"],
  question: ["answered", "rejected"],
  escalation: ["approved", "answered", "rejected"],
  "outcome-unknown": ["approved", "answered", "rejected"],
  budget: ["approved", "answered", "rejected"],
  doubt: ["approved", "answered", "rejected"],
  deadlock: ["answered", "rejected"],
  routing: ["answered", "rejected"],
  confirm: ["approved", "rejected"],
  takeover: [],
};

/** Records a person's decision, and gives its run. It needs none of the run's code, but for the guards of a question. */
export async function decideAsk(
  services: Services,
  tenant: string,
  id: string,
  ruling: Ruling,
  message: AsMessage = {},
): Promise<RunHeader> {
  if (isTakeoverId(id))
    throw new ConvokeError(
      "bad-usage",
      "This is a thread for staff. Take it over, write in it, and hand it back.",
    );
  const { run, journal, ...opened } = await findAsk(services, tenant, id);
  const { files, text } = await withFiles(services, opened.task, ruling.value, message.files);
  const value = await checkedValue(services, opened.task, opened.ask, { ...ruling, value: text });
  const said =
    isInThread(opened.task, opened.ask) && !message.isRepeat
      ? { id: message.id, text: message.text }
      : undefined;
  // A model reads the requester's reason, as it would an answer. A confirmed tool's own guard is for its arguments.
  const hearer = opened.ask.kind === "confirm" ? opened.task.parent : opened.task;
  const reason =
    hearer && isForRequester(opened.ask) && ruling.reason
      ? textOf(await guardWordsTo(services, hearer, ruling.reason))
      : ruling.reason;
  const { path, spec } = opened.task;
  // A tool's result enters the journal only once its guard has seen it.
  const isHeld =
    opened.ask.kind === "outcome-unknown" && value !== undefined && spec.functions.includes("guards.output");
  await appendLocked(
    services,
    journal,
    (state) => {
      stillOpen(state, id);
      const closed = {
        type: "ask.closed",
        path,
        ...ruling,
        value: isHeld ? undefined : value,
        reason,
        said,
      } as const;
      return isHeld ? [closed, { type: "attempt.returned", path }] : [...files.map(attachedEvent), closed];
    },
    (state) => {
      const task = state.tasks.get(path);
      return isHeld && task?.kind === "tool"
        ? { unchecked: { path, attempt: task.attempts, result: { output: value } } }
        : {};
    },
  );
  return run;
}

/** A reply's files, guarded, and its text with their handles. One whose name the run has already gets a number. */
async function withFiles(
  services: Pick<Services, "catalog">,
  task: Task,
  text: Json | undefined,
  given: readonly FileInput[] = [],
): Promise<{ files: readonly Attachment[]; text: Json | undefined }> {
  if (given.length === 0) return { files: [], text };
  const guard = async (words: string): Promise<string> => textOf(await guardWordsTo(services, task, words));
  const files = (await guardFiles(guard, await readAttachments(given))).map((file) =>
    task.run.files.has(file.name) ? { ...file, name: `${file.name} (${task.run.files.size + 1})` } : file,
  );
  return { files, text: withHandles(task.spec, text ?? "", files) };
}

/** Throws unless the ask is open. */
export async function findAsk({ store }: Pick<Services, "store">, tenant: string, id: string) {
  const run = await store.journal.find({ key: runKeyOfAsk(id) });
  if (run?.tenant !== tenant) throw unknownAsk(id);
  const journal = await Journal.load(store.journal, run);
  return { run, journal, ...stillOpen(journal.state, id) };
}

function unknownAsk(id: string): ConvokeError {
  return new ConvokeError(
    "not-found",
    `There is no ask "${id}" in this store. The inbox lists the open ones.`,
  );
}

function stillOpen(run: RunState, id: string): { task: Task; ask: OpenAsk } {
  const task = run.asks.get(id);
  if (!task) throw unknownAsk(id);
  if (task.ask?.id === id) return { task, ask: task.ask };
  const {
    verdict = "unneeded",
    by = "",
    reason = "",
  } = task.decisions.find(({ ask }) => ask.id === id) ?? {};
  throw new ConvokeError("conflict", { code: `ask-${verdict}`, id, by, reason });
}

async function checkedValue(
  services: Pick<Services, "catalog">,
  task: Task,
  ask: OpenAsk,
  ruling: Ruling,
): Promise<Json | undefined> {
  const { verdict, value } = ruling;
  const takes = TAKES[ask.kind].filter((one) => one !== "answered" || ask.schema);
  if (!takes.includes(verdict)) {
    throw new ConvokeError("bad-usage", `This ${ask.kind} ask can be ${takes.join(" or ")}, not ${verdict}.`);
  }
  if (value === undefined) return undefined;
  if (ask.kind === "question") return guardWordsTo(services, task, value);
  // The tool's own schema may ask for more than the ask's can say. It sees the answer again, and transforms it then.
  if (ask.kind === "outcome-unknown")
    await fitting(services.catalog.find(task.spec.name)?.code.output, value, "The answer");
  if (verdict === "answered") return fitting(ask.schema, answerOf(ask, value), "The answer");
  if (ask.kind === "approval") return editedInput(services, task, ask, value);
  if (ask.kind !== "plan-review" || task.kind !== "team") {
    throw new ConvokeError("bad-usage", `This ${ask.kind} ask has nothing that can be edited.`);
  }
  const checked = checkPlan(value, nextPlanContext(task));
  if (checked.ok) return checked.plan;
  throw new ConvokeError("bad-plan", ["The edited plan is not valid:", ...checked.faults].join("\n  - "));
}

/** Bare text for an escalation is guidance, and a bare number for a budget is its new total. */
function answerOf({ kind, input }: OpenAsk, value: Json): Json {
  if (kind === "escalation" && typeof value === "string") return { guidance: value };
  const [unit] = kind === "budget" && isObject(input) ? Object.keys(input) : [];
  return unit && typeof value === "number" ? { [unit]: value } : value;
}

/** The tool's own schema and guard see the edit again when it is prepared. This catches mistakes early. */
async function editedInput(
  { catalog }: Pick<Services, "catalog">,
  task: Task,
  ask: OpenAsk,
  value: Json,
): Promise<Json> {
  const edited = unboundOf(task, value);
  await fitting(task.spec.input, edited, "The edited input");
  await fitting(
    catalog.find(task.spec.name)?.code.input,
    withBound(task, edited, ask.input),
    "The edited input",
  );
  return edited;
}

export async function fitting(schema: Schema | undefined, value: Json, what: string): Promise<Json> {
  const checked = await validate(schema, value);
  if (checked.ok) return checked.value;
  throw new ConvokeError("bad-input", `${what} is not valid: ${checked.faults.join("; ")}`);
}
