import { isDeepStrictEqual } from "node:util";
import { distinct, idsIn } from "./values.mjs";

// A scripted model. It keeps no state: all that it knows of a ticket's progress is in the request.

const TASK = "Your part of the ticket";
const REST = "The part about the other orders";

/** Systems quote and escape text in their own ways, so only letters and digits are compared. */
const bare = (text) => text.replace(/\\+[nt]/g, "").replace(/[^\p{L}\p{N}]/gu, "");

export function textOf({ content }) {
  return Array.isArray(content) ? content.map(({ text }) => text).join("\n") : (content ?? "");
}

/** Gives `{ role, text }` or `{ role, calls }`. Throws if the system has withheld something that is needed. */
export function replyTo(request, script, team, { retells }) {
  const prompt = request.messages.map(textOf).join("\n");
  const ids = new Set(idsIn(prompt));
  const seen = { request, ids, has: (text) => bare(prompt).includes(bare(text)) };
  if (!seen.has(script.ticket.text)) throw new Error("The model was not shown the ticket.");

  const worker = [...team.members, team.alone].find(({ instructions }) => prompt.includes(instructions));
  const reply = worker
    ? {
        role: "members",
        ...work(
          seen,
          worker === team.alone ? script.steps : stepsFor(script, worker.name),
          restFor(worker, script, seen),
        ),
      }
    : { role: "lead", ...lead(seen, script, retells) };
  const unseen = idsIn(JSON.stringify(reply)).find((id) => !ids.has(id));
  if (unseen) throw new Error(`The model would need ${unseen}, which it has not been shown.`);
  return reply;
}

const stepsFor = (script, name) => script.steps.filter(({ member }) => member === name);

/** What a member that was started alone must hand back: the parts of any members that it has not been told of. */
function restFor({ name }, { members }, { has }) {
  const told = (other) => has(`${other} (${TASK})`) || has(`${other} (done)`);
  return members.some((other) => other !== name && !told(other)) ? REST : "";
}

function work({ request, ids, has }, steps, rest) {
  const reports = request.tools?.some((tool) => tool.function.name === "reply");
  const reply = (status, text) => ({ name: "reply", input: { status, text, rest } });
  if (reports && steps.length === 0) return { calls: [reply("declined", "This is for another agent.")] };
  const made = request.messages.flatMap(({ tool_calls }) => tool_calls ?? []).map((call) => call.function);
  const wasMade = ({ name, input }) =>
    made.some((call) => call.name === name && isDeepStrictEqual(JSON.parse(call.arguments), input));
  const isKnown = (step) =>
    step.ids ? step.ids.every((id) => ids.has(id)) : wasMade(step) && has(step.receipt);

  const open = distinct(steps, ({ name, input }) => [name, input]).filter((step) => !isKnown(step));
  const lost = open.find(wasMade);
  if (lost) throw new Error(`The model called ${lost.name}, and was not shown what it must return.`);
  if (open.length === 0) {
    const status = steps.some(({ receipt }) => receipt) ? "not-allowed" : "nothing-asked";
    return reports ? { calls: [reply(status, answerTo(steps))] } : { text: answerTo(steps) };
  }
  const stage = Math.min(...open.map((step) => step.stage));
  const due = open.filter((step) => step.stage === stage);
  const calls = due.map(({ name, input }) => ({ name, input }));
  if (!reports || !due[0].receipt) return { calls };
  // It expects its writes to succeed, and pays for another turn where one does not.
  const quotes = due.map(({ isQuoted, receipt }, at) => (isQuoted ? `{${at + 1}}` : receipt));
  return { calls: [...calls, reply("done", quotes.join(" "))] };
}

function answerTo(steps) {
  const receipts = steps.flatMap(({ receipt }) => receipt ?? []);
  return receipts.length > 0 ? receipts.join(" ") : "I have looked into it, and changed nothing.";
}

/** Whether an answer tells the customer of every write. */
export function isWhole(answer, { steps }) {
  return Boolean(answer) && steps.every(({ receipt = "" }) => bare(answer).includes(bare(receipt)));
}

function lead({ request, has }, script, retells) {
  const open = script.members.filter((name) => !has(answerTo(stepsFor(script, name))));
  if (open.length === 0) return { text: answerTo(script.steps) };
  if (!request.tools) return { text: JSON.stringify(planFor(open, has("Plan only what remains") ? 2 : 1)) };
  const calls = open.map((member) => {
    const { name, parameters } = request.tools.find((tool) => tool.function.name.includes(member)).function;
    const [field] = parameters.required ?? [];
    return { name, input: field ? { [field]: retells ? script.ticket.text : TASK } : {} };
  });
  return { calls: request.parallel_tool_calls === false ? calls.slice(0, 1) : calls };
}

/** The plan that the example lead's instructions ask for. Its ids go on from those of an earlier plan. */
function planFor(members, first) {
  const tasks = members.map((assignee, at) => ({
    task_id: `t${first + at}`,
    assignee,
    description: TASK,
    input: "$input",
    answers: true,
  }));
  return { tasks };
}
