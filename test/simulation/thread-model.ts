import type { ModelRequest, ReplyPart } from "../../src/core/model.js";
import type { World } from "./world.js";

const AT_START = /<data from="unfinished">.*?<\/data>/s;
const WITH_REPLY = /"unfinished":"(?:[^"\\]|\\.)*"/g;
const WRITES = ["note", "pay", "pay", "refund", "wire", "rebook", "rebook"];

/** The run that a request is for, if that is a turn of the thread. */
export function turnOf({ system }: ModelRequest): string | undefined {
  return /This is the turn <(.*?)>/.exec(system ?? "")?.[1];
}

/**
 * The scripted model of a thread. It pays no heed to what is said: at random it looks something up, withdraws, writes,
 * asks or answers. It notes what it was shown. With no reply, the call fails for good.
 */
export function replyInThread(world: World, run: string, request: ModelRequest): ReplyPart[] | undefined {
  const { chance, history, timeline } = world;
  const { messages, tools, schema } = request;
  const offers = (name: string): boolean => tools.some((one) => one.name === name);
  if (!schema && !offers("look")) return asParts([answerWith(tools)], 0);
  if (chance.odds(0.06)) return undefined;
  const prompt = messages.flatMap(({ parts }) => parts.map(({ text = "" }) => text)).join("\n");
  const goesOn = AT_START.exec(prompt)?.[0] ?? "";
  const listed = prompt.match(WITH_REPLY)?.at(-1) ?? goesOn;
  const mayWithdraw = offers("withdraw") || schema?.properties?.earlier !== undefined;
  const round = messages.filter(({ parts }) => parts.some(({ type }) => type === "call")).length;

  const withdraws = mayWithdraw && round < 3 && chance.odds(0.35);
  const some = (listed.match(/\bw\d+-\d+/g) ?? []).filter(() => chance.odds(0.4));
  // The first turn always has work, for later messages to race with.
  const count = round < 2 ? chance.pick(round === 0 && run === "m1" ? [1, 2] : [0, 0, 0, 1, 2]) : 0;
  const writes = [...new Set(Array.from({ length: count }, () => chance.pick(WRITES)))].map((name) => {
    const ref = name === "refund" ? "order-1" : `${run}:${schema ? "lead" : "helper"}:${name}`;
    return { name, input: { ref, cents: ref.length % 2 === Number(run.at(-1)) % 2 ? 50 : 150 } };
  });
  const looksFirst = !schema && !withdraws && writes.length === 0 && round < 2 && chance.odds(0.3);
  if (!looksFirst) {
    const heard = prompt.replace(AT_START, "").replace(WITH_REPLY, "");
    history.readings.push({
      run,
      repliedAt: timeline.step,
      heard,
      goesOn,
      offered: mayWithdraw ? listed : "",
    });
  }
  if (withdraws) world.log(() => `${run} withdraws ${some.join(", ") || "everything"}`);

  if (schema) {
    const plan = `p${chance.between(0, 1e6)}`;
    const chosen = [...writes, ...(chance.odds(0.3) ? [{ name: "helper", input: "$input" }] : [])];
    const tasks = chosen.map(({ name, input }) => ({ task_id: `${plan}_${name}`, assignee: name, input }));
    const earlier = withdraws ? (some.length > 0 ? some : "stop") : "continue";
    return [{ type: "text", text: JSON.stringify({ goal: "Help.", earlier, tasks }) }];
  }
  const maybe = (odds: number, name: string, input: object) =>
    round < 2 && offers(name) && chance.odds(odds) ? [{ name, input }] : [];
  const calls = looksFirst
    ? [{ name: "look", input: { ref: `${run}:look`, cents: 0 } }]
    : [
        ...(withdraws ? [{ name: "withdraw", input: { reason: "Not wanted.", calls: some } }] : []),
        ...writes,
        ...maybe(0.2, "ask_requester", { question: "Which card?" }),
        ...maybe(0.04, "ask_requester", { question: "Which day?" }),
        ...maybe(0.02, "hand_over", { reason: "She asks for a person." }),
      ];
  return asParts(calls.length > 0 ? calls : [answerWith(tools)], round);
}

function answerWith(tools: ModelRequest["tools"]) {
  const statuses = tools.find(({ name }) => name === "reply")?.input.properties.status.enum ?? [];
  const status = statuses.includes("nothing-asked") ? "nothing-asked" : "not-possible";
  return { name: "reply", input: { status, text: "Settled." } };
}

function asParts(calls: readonly { name: string; input: object }[], round: number): ReplyPart[] {
  return calls.map(({ name, input }, index) => {
    return { type: "call", id: `${round}-${index}`, name, arguments: JSON.stringify(input) };
  });
}
