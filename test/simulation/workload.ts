import { agent, flow, type Json, remote as member, type ToolContext, team, tool, wait } from "convoke";
import { z } from "zod";
import type { ModelRequest, ReplyPart } from "../../src/core/model.js";
import type { Chance } from "./chance.js";
import type { Call, Ticket } from "./history.js";

export type Serve = (tool: string, input: Call["input"], context: ToolContext) => Promise<Json>;

export const TOOL_TIMEOUT_MS = 1000;
export const ONCE_TOOLS = new Set(["pay", "pay_by_post", "refund", "wire", "rebook"]);
/** An amount that only a slip of an approver's finger gives. The service always refuses it. */
export const TYPO = 12_000;
/** The remote member's results hold it, and its guard takes it out. */
export const PRIVATE = "private-marker";

export function needsApproval({ tool, input }: Pick<Call, "tool" | "input">): boolean {
  return ONCE_TOOLS.has(tool) && tool !== "pay_by_post" && input.cents > 100;
}

/** What the simulated runs are made of. Every tool is a call to `serve`. */
export function defineWorkload(serve: Serve) {
  const Write = z.object({ ref: z.string(), cents: z.number() });
  const remote = (name: string, effect, options = {}) =>
    tool({
      name,
      effect,
      input: Write,
      timeout: TOOL_TIMEOUT_MS,
      retries: 1,
      run: (input, context) => serve(name, input, context),
      ...options,
    });
  const gated = (name: string, ask: object) => (input) => needsApproval({ tool: name, input }) && ask;
  const look = remote("look", "read");
  const note = remote("note", "idempotent");
  const hold = remote("hold", "idempotent", { dedupe: ({ ref }) => ref });
  const pay = remote("pay", "once", {
    approval: gated("pay", { to: "desk" }),
    fallbacks: [remote("pay_by_post", "once", { approval: false })],
  });
  const refund = remote("refund", "once", {
    dedupe: ({ ref }) => ref,
    approval: gated("refund", { to: "desk", within: "1s", escalateTo: "manager" }),
  });
  const wire = member({
    name: "wire",
    url: "http://wire.invalid/",
    secret: `whsec_${Buffer.alloc(32).toString("base64")}`,
    input: Write,
    timeout: TOOL_TIMEOUT_MS,
    deadline: 2 * TOOL_TIMEOUT_MS,
    retries: 1,
    dedupe: ({ ref }) => ref,
    approval: gated("wire", { to: "desk" }),
    guards: { output: ({ receipt }) => ({ receipt }) },
  });

  const own = (label: string) => ({ input: ({ input }) => ownWrite(input, label) });
  const shared = { input: ({ input }) => sharedWrite(input) };
  const checkout = flow({ name: "checkout", limits: { concurrency: 2 } })
    .step("look", look, { ...own("look"), optional: true })
    .step("note", note, own("note"))
    .each("parts", pay, { items: ({ input }) => [ownWrite(input, "a"), ownWrite(input, "b")] })
    .step("refund", refund, { ...shared, needs: ["look", "note"] })
    .returns("refund");
  const parcelBack = wait({ name: "parcel_back", signal: "parcel", within: "2s" });
  const returns = flow({ name: "returns" })
    .step("parcel", parcelBack, { optional: true })
    .step("pause", wait({ name: "pause", for: "300ms" }))
    .step("hold", hold, { input: ({ input }) => ({ ...sharedWrite(input), ref: `${input.order}:hold` }) })
    .step("refund", refund, { ...shared, needs: ["parcel", "pause"] })
    .returns("refund");
  const transfer = flow({ name: "transfer" })
    .step("wire", wire, { input: ({ input }) => ({ ...sharedWrite(input), ref: `${input.order}:wire` }) })
    .step("note", note, { ...own("note"), needs: ["wire"] })
    .returns("wire");
  const model = { model: "scripted", timeout: TOOL_TIMEOUT_MS, retries: 1 };
  const clerk = agent({ name: "clerk", ...model, tools: [look, note, pay, refund], questions: true });
  const members = [look, note, pay, refund, clerk];
  const desk = team({ name: "desk", lead: model, members, limits: { replans: 1, rounds: 2 } });
  const reviewed = team({ name: "reviewed", lead: model, members, review: true });

  const rebook = remote("rebook", "once", { confirm: true, approval: gated("rebook", { to: "desk" }) });
  const tools = [look, note, pay, refund, wire, rebook];
  // Instructions are not told their run, so its id comes as a scope. Turns with different contexts would not be joined.
  const inThread = { ...model, instructions: ({ requester }) => `This is the turn <${requester.scopes}>.` };
  const helper = agent({ name: "helper", ...inThread, tools, questions: true, handOver: true });
  const office = team({
    name: "office",
    lead: inThread,
    members: [...tools, helper],
    limits: { replans: 1 },
  });
  return { runs: [checkout, returns, clerk, desk, reviewed, refund, transfer, helper, office] };
}

function ownWrite({ id, cents }: Ticket, label: string): Call["input"] {
  return { ref: `${id}:${label}`, cents };
}

export function sharedWrite({ order, cents }: Ticket): Call["input"] {
  return { ref: order, cents };
}

/** The scripted model. It is forgetful on purpose: it keeps asking for writes that it has asked for. */
export function scriptedReply({ messages, tools, schema }: ModelRequest, ticket: Ticket, chance: Chance) {
  const isClerk = tools.some(({ name }) => name === "pay");
  const writes = [
    { name: "look", input: ownWrite(ticket, "look") },
    { name: "note", input: ownWrite(ticket, isClerk ? "clerk's note" : "note") },
    // Without a business key, the same write by a lead and by a member of its plan is two writes.
    { name: "pay", input: ownWrite(ticket, isClerk ? "clerk" : "lead") },
    { name: "refund", input: sharedWrite(ticket) },
  ];
  const text = (said: string): ReplyPart[] => [{ type: "text", text: said }];
  if (isClerk) {
    const turn = messages.filter(({ role }) => role === "assistant").length;
    const question = { name: "ask_requester", input: { question: "Which card?" } };
    const calls = [...writes.filter(() => chance.odds(0.5)), ...(chance.odds(0.1) ? [question] : [])];
    const reply = (status: string) => ({ name: "reply", input: { status, text: "Settled." } });
    const isLast = turn >= 2 || calls.length === 0;
    const made = isLast ? [reply("not-possible")] : [...calls, ...(chance.odds(0.3) ? [reply("done")] : [])];
    return made.map(({ name, input }, index): ReplyPart => {
      return { type: "call", id: `${turn}-${index}`, name, arguments: JSON.stringify(input) };
    });
  }
  if (!schema) return text("Settled.");
  if (chance.odds(0.05)) return text("I would rather not plan.");
  const plan = `p${chance.between(0, 1e6)}`;
  const chosen = [...writes, { name: "clerk", input: ticket }].filter(
    ({ name }) => name === "pay" || chance.odds(0.4),
  );
  const tasks = chosen.map(({ name, input }) => ({ task_id: `${plan}_${name}`, assignee: name, input }));
  const returns = chance.odds(0.5) ? `${plan}_pay` : undefined;
  return text(JSON.stringify({ goal: `Settle ${ticket.id}`, tasks, returns, more: chance.odds(0.15) }));
}
