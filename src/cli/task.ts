import type { Message, ReplyPart } from "../core/model.js";
import type { PromptView, TaskView, Trace } from "../views/types.js";
import {
  duration,
  fields,
  listed,
  marksOf,
  moment,
  routingNote,
  spending,
  taskLabel,
  taskNote,
  valueText,
} from "./format.js";
import { decisionText, planText } from "./trace.js";

/** One task in full. */
export function taskText(task: TaskView, trace: Trace): string {
  const { input, output, error, usage, ms, model, promptVersion, routing, manifest = [] } = task;
  const plan = trace.plans.find(({ path }) => path === task.path);
  const text = fields({
    Task: task.path,
    Kind: `${task.kind} (${task.name})`,
    Purpose: task.description,
    Status: [task.status, ...marksOf(task)].join(", "),
    Started: moment(task.startedAt),
    Took: ms !== undefined && duration(ms),
    Attempts: task.attempts > 0 && String(task.attempts),
    Model: model && [model, promptVersion].filter(Boolean).join(", prompt "),
    Usage: usage.modelCalls > 0 && spending(usage),
    Confidence: task.confidence?.toString(),
    Doubt: task.doubt,
    Routed: routingNote(task),
    Scores: listed(
      Object.entries(routing?.scores ?? {}).sort(([, a], [, b]) => b - a),
      ([member, score]) => `${member} ${score.toFixed(2)}`,
    ),
    Corrected: routing?.corrected && `to ${routing.corrected.member}, by ${routing.corrected.by}`,
    Summary: task.summary,
    Error: error && `${error.message} (${error.code})`,
    Decisions: task.decisions.map((decision) => decisionText(decision)).join("\n"),
    "Rests on": listed(groundsOf(task, trace), (one) => `${taskLabel(one, one.path)} ${taskNote(one)}`, 200),
    Shown: listed(
      manifest,
      ({ kind, from, bytes, how }) =>
        [`${kind}, ${bytes} bytes, ${how}`, from.join(", ")].filter(Boolean).join(", from "),
      200,
    ),
    Input: input !== undefined && valueText(input),
    Output: output !== undefined && valueText(output),
    Streamed: task.partialText,
  });
  return plan ? `${text}\n\n${planText(plan)}` : text;
}

export function promptText(prompt: PromptView): string {
  const sent = prompt.unavailable
    ? [{ Prompt: prompt.reason }]
    : [
        { System: prompt.system },
        { Tools: prompt.tools.map(({ name }) => name).join(", ") },
        ...prompt.messages.map(messageFields),
      ];
  return [...sent, { Reply: (prompt.reply ?? []).map(partText).join("\n") }]
    .map((part) => fields(part))
    .filter(Boolean)
    .join("\n\n");
}

/** Every task that its result depends on, directly or not, nearest first. */
function groundsOf(task: TaskView, { tasks }: Trace): TaskView[] {
  const byPath = new Map(tasks.map((one) => [one.path, one]));
  const paths = new Set(task.restsOn);
  for (const path of paths) for (const further of byPath.get(path)?.restsOn ?? []) paths.add(further);
  return [...paths].flatMap((path) => byPath.get(path) ?? []);
}

function messageFields(message: Message<{ text: string }>): Record<string, string> {
  if (message.role === "assistant") return { Assistant: message.parts.map(partText).join("\n") };
  return message.role === "user" ? { User: message.text } : { Result: `${message.name}: ${message.text}` };
}

function partText(part: ReplyPart): string {
  if (part.type === "call") return `${part.name}(${part.arguments})`;
  return part.type === "reasoning" ? `(reasoning) ${part.text}` : part.text;
}
