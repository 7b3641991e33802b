import { attachmentsIn, handleOf } from "../../core/attachments.js";
import { type Json, textOf } from "../../core/json.js";
import { askedIn } from "../../core/kinds/agent/decide.js";
import { unboundOf } from "../../core/kinds/tool/spec.js";
import { type Message, textOfParts, userMessage } from "../../core/model.js";
import { isDoubtful } from "../../core/policy/trust.js";
import { failureOf, type ModelTask, type Task } from "../../core/state.js";
import { say } from "../../core/words/say.js";
import { type Fit, fitInto, type Material, outline, type PromptBuilder, tokensIn } from "../builder.js";
import { correction } from "../conversation.js";
import { EDITED, editsIn, viewOf } from "../results.js";
import { unfinishedList } from "../thread.js";

interface Turn {
  readonly task: ModelTask;
  /** One for each call, whatever became of it: providers refuse a conversation where one has none. */
  readonly results: readonly (Material & { callId: string; name: string; failed: boolean; asked: string })[];
  readonly fitted: Fit;
  readonly tokens: number;
}

/** One turn's results may take this share of the room. Compacting frees down to it too. */
const SHARE = 0.6;
const COMPACTED_TOKENS = 400;

/** How much one `read_more` gives, so that a few pages fit in a turn. */
export function pageTokens(room: number): number {
  return Math.max(Math.floor((room * SHARE) / 3), 50);
}

/**
 * An agent's earlier turns, as messages. When they outgrow the room, the oldest are compacted into one
 * reference. That is worked out turn by turn, so each call repeats the last one's prefix until it is due.
 */
export function transcript(builder: PromptBuilder, tasks: readonly ModelTask[], room: number): Message[] {
  const turns = tasks.map((task) => rememberedTurn(task, room * SHARE));
  const standIn = Math.min(COMPACTED_TOKENS, room * (1 - SHARE));
  const cuts = [0];
  let used = 0;
  for (const [at, turn] of turns.entries()) {
    used += turn.tokens;
    let cut = cuts.at(-1) ?? 0;
    if (used + (cut > 0 ? standIn : 0) <= room) continue;
    while (cut < at && used > room * SHARE - standIn) used -= turns[cut++]?.tokens ?? 0;
    if (cut !== cuts.at(-1)) cuts.push(cut);
  }
  const [cut = 0, before = 0] = cuts.toReversed();
  const kept = turns.slice(cut).flatMap((turn) => messagesOf(builder, turn));
  if (cut === 0) return kept;
  return [
    userMessage(
      `Your earlier turns. ${builder.refer(compacted(builder, turns.slice(0, cut), before, standIn), standIn)}`,
    ),
    ...kept,
  ];
}

/** Each summary is written from the one before it and the turns since, so that none reads everything. */
function compacted(
  builder: PromptBuilder,
  turns: readonly Turn[],
  before: number,
  standIn: number,
): Material {
  const recordOf = (some: readonly Turn[]): Json[] =>
    some.flatMap(({ task, results }) => {
      const said = textOfParts(task.reply?.parts ?? []).trim();
      return [
        ...(said ? [`You said: ${said}`] : []),
        ...results.map(({ asked, text }) => `${asked} -> ${text}`),
      ];
    });
  const older = recordOf(turns.slice(0, before));
  const soFar = before > 0 ? [builder.summaryOf(older, false) ?? outline(older, standIn)] : [];
  const from = turns.flatMap(({ task, results }) => [task.path, ...results.flatMap((one) => one.from)]);
  return {
    id: "earlier",
    kind: "earlier",
    from,
    value: recordOf(turns),
    gist: [...soFar, ...recordOf(turns.slice(before))],
    text: "",
  };
}

const remembered = new WeakMap<ModelTask, { readonly basis: readonly unknown[]; readonly turn: Turn }>();

/** Counting every earlier turn's tokens again for each call would make a long loop quadratic. */
function rememberedTurn(task: ModelTask, room: number): Turn {
  const basis = [room, task.end, ...askedIn(task).flatMap(({ made }) => [made?.end, made?.view])];
  const known = remembered.get(task);
  if (known?.basis.every((part, at) => part === basis[at])) return known.turn;
  const turn = turnOf(task, room);
  remembered.set(task, { basis, turn });
  return turn;
}

function turnOf(task: ModelTask, room: number): Turn {
  const reading = task.reply?.reading;
  const results = askedIn(task).map(({ call, id, made }) => {
    const value =
      call.fault === undefined ? shownResult(made) : { error: { code: "bad-call", message: call.fault } };
    const from = made
      ? [made.path, ...(made.kind === "builtin" ? made.drawsOn.map(({ path }) => path) : [])]
      : [task.path];
    const asked = `${call.name}(${call.fault === undefined ? JSON.stringify(call.input) : ""})`;
    const failed = made?.end?.status !== "done";
    const shown: Material = { id, kind: "result", from, value, text: textOf(value) };
    return { ...shown, callId: call.id, name: call.name, failed, asked };
  });
  const fitted = fitInto(results, room);
  const said = reading?.kind === "calls" ? task.reply?.parts : correction(task);
  return { task, results, fitted, tokens: fitted.tokens + tokensIn(JSON.stringify(said)) };
}

function messagesOf(builder: PromptBuilder, { task, results, fitted }: Turn): Message[] {
  const { reply, path } = task;
  if (reply?.reading.kind !== "calls") return correction(task, builder);
  builder.note("reply", [path], JSON.stringify(reply.parts));
  const texts = builder.show(results, fitted);
  return [
    { role: "assistant", parts: reply.parts },
    ...results.map(
      ({ callId, name, failed }, index): Message => ({
        role: "tool",
        callId,
        name,
        failed,
        parts: [{ type: "text", text: texts[index] ?? "" }],
      }),
    ),
  ];
}

function shownResult(task: Task | undefined): Json {
  if (task?.end?.status !== "done") {
    const { code, message } = (task && failureOf(task)) ?? { code: "cancelled", message: "It was not made." };
    return { error: { code, message } };
  }
  const { replayOf, cached, doubt = "" } = task.end;
  const result = viewOf(task);
  if (task.decisions.some(({ ask, value }) => ask.kind === "approval" && value !== undefined)) {
    return {
      note: "A person changed the arguments, and it ran with these.",
      arguments: unboundOf(task),
      result,
    };
  }
  const reply = task.run.replies.find((one) => one === task);
  const unfinished = reply?.unfinished ?? [];
  const files = reply ? attachmentsIn(task.run, result) : [];
  if (unfinished.length + files.length > 0) {
    return {
      answer: result,
      ...(unfinished.length > 0 && { unfinished: unfinishedList(unfinished) }),
      ...Object.fromEntries(
        files.map((file) => [handleOf(file.name), file.text ?? `It could not be read. ${file.unread}`]),
      ),
    };
  }
  const edits = editsIn([task]);
  if (edits.length > 0) return { note: EDITED, calls: edits, result };
  if (replayOf !== undefined) return { note: "This was already done, and was not repeated.", result };
  if (cached === "stale")
    return { note: "The tool failed, so this is an out-of-date result from the cache.", result };
  const unsure = task.confidence < task.basis && isDoubtful(task, task.confidence);
  return unsure ? { note: `This result is doubtful. ${say(doubt)}`.trim(), result } : result;
}
