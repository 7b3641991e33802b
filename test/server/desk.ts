import { agent, flow, refuse, router, team, tool, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";
import { startServer } from "../support/server.js";

const usage = { inputTokens: 100, outputTokens: 10 };

/** A server with one runnable for each way that a run can go. Its models are scripted. */
export async function startDesk({ runs = [], models = {}, ...config } = {}, options = {}) {
  const paid = [];
  const echo = tool({ name: "echo", effect: "read", run: (input) => input });
  const pay = tool({
    name: "pay",
    effect: "once",
    input: z.object({ cents: z.number(), to: z.string().optional() }),
    approval: ({ to }) => (to ? { to } : true),
    run: ({ cents }) => paid.push(cents) && cents,
  });
  const broken = tool({
    name: "broken",
    effect: "read",
    run() {
      throw refuse("No such order.");
    },
  });
  const inner = tool({ name: "inner", effect: "read", scopes: ["orders:read"], run: () => "inside" });
  const scoped = flow({ name: "scoped" }).step("a", inner).returns("a");
  const parcel = wait({ name: "parcel", signal: "arrived", from: "requester" });
  const writer = agent({ name: "writer", model: "writer", instructions: "Be brief." });
  const curious = agent({ name: "curious", model: "curious", questions: true });
  const desk = team({ name: "desk", lead: { model: "lead" }, members: [writer, echo] });
  const front = router({ name: "front", members: [writer] });
  const tasks = [
    { task_id: "t1", assignee: "echo", input: "order" },
    { task_id: "t2", assignee: "writer", input: "$t1" },
  ];
  const scripted = {
    writer: scriptedModel(() => ({ text: "It has shipped.", usage })),
    lead: scriptedModel(() => ({ json: { tasks, returns: "t2" }, usage })),
    curious: scriptedModel(({ messages }) =>
      messages.at(-1).role === "tool"
        ? `You said ${messages.at(-1).text}`
        : { calls: [{ name: "ask_requester", input: { question: "Which order?" } }] },
    ),
  };
  const all = [echo, pay, broken, scoped, parcel, writer, curious, desk, front, ...runs];
  const started = await startServer({ ...config, runs: all, models: { ...scripted, ...models } }, options);
  return { ...started, paid, models: scripted };
}

export const codeOf = ({ status, body }) => `${status} ${body.error?.code}`;
export const idsOf = (list) => list.map(({ id }) => id);
