import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "@hono/zod-openapi";
import { assignerOf } from "../../core/policy/records.js";
import { lineage, outputOf, type Task } from "../../core/state.js";
import { doubtPlans } from "../../learning/runtime/recall.js";
import { loadRun } from "../../runtime/append.js";
import type { FeedbackFilter } from "../../store/server/feedback.js";
import { iso } from "../../views/asks.js";
import type * as api from "../api.js";
import { readable } from "../auth/access.js";
import { has, READERS } from "../auth/auth.js";
import { runView } from "../background/outcomes.js";
import { Refusal } from "../http/errors.js";
import { type Call, type Route, route } from "../http/route.js";
import {
  CorrectRouting,
  Feedback,
  FeedbackQuery,
  GiveFeedback,
  Next,
  PageQuery,
  pageOf,
  Run,
} from "../schemas.js";

const FeedbackList = z.object({ feedback: z.array(Feedback), next: Next });

export const feedbackRoutes: readonly Route[] = [
  route.post("/v1/runs/{id}/feedback", {
    name: "giveFeedback",
    summary: "Rate a run's answer, or one of its tasks. Rating it again replaces the rating.",
    roles: READERS,
    body: GiveFeedback,
    reply: Feedback,
    statuses: [201],
    handle: giveFeedback,
  }),
  route.get("/v1/runs/{id}/feedback", {
    name: "listRunFeedback",
    summary: "List the feedback on a run, newest first. Only a viewer gets other people's.",
    roles: READERS,
    query: PageQuery,
    reply: FeedbackList,
    async handle(call) {
      const author = has(call.caller, "viewer") ? undefined : call.caller.user;
      return list(call, { ...call.query, author, run: (await readable(call, call.id)).key });
    },
  }),
  route.get("/v1/feedback", {
    name: "listFeedback",
    summary: "List the tenant's feedback, newest first.",
    roles: ["viewer"],
    query: FeedbackQuery,
    reply: FeedbackList,
    handle: (call) => list(call, call.query),
  }),
  route.post("/v1/runs/{id}/routing", {
    name: "correctRouting",
    summary: "Say who should have had a routed request. The run stands, and the router learns.",
    roles: ["approver"],
    body: CorrectRouting,
    reply: Run,
    async handle(call) {
      const { run } = await readable(call, call.id);
      await run.correct(call.body.member, { by: call.caller.user, path: call.body.path });
      return runView(call, run);
    },
  }),
];

async function giveFeedback(call: Call<unknown, api.GiveFeedback>): Promise<api.Feedback> {
  const { hub, caller, body } = call;
  const { key } = await readable(call, call.id);
  const { state } = await loadRun(hub.services, key);
  const { root, tasks } = state;
  const task = body.path === undefined ? root && producerOf(root) : tasks.get(body.path);
  if (!task) throw new Refusal("bad-input", `The run has no task at that "path". Its trace lists them.`);
  const now = hub.services.clock.now();
  const { path } = task;
  const { rating, comment } = body;
  const agent = task.spec.name;
  const id = `${now.toString(36).padStart(9, "0")}${randomBytes(4).toString("hex")}`;
  const plan = planOf(task)?.path;
  const feedback = { id, run: call.id, path, agent, plan, rating, comment, by: caller.user, at: iso(now) };
  const row = { tenant: caller.tenant, id, run: key, path, author: caller.user, agent, rating };
  const { store, config } = hub.services;
  await store.feedback.save({ ...row, body: JSON.stringify(feedback) });
  // An answer's rating goes to the nearest member above it.
  const member = body.path === undefined ? lineage(task).find(assignerOf) : task;
  const assigner = member && assignerOf(member);
  if (member && assigner && config.learning !== false) {
    const source = { person: caller.user, isOpinion: true };
    await store.records.add(caller.tenant, {
      type: "result",
      kind: assigner,
      member: member.spec.name,
      result: rating,
      source,
    });
  }
  if (rating === "bad") await doubtPlans(hub.services, state, caller.user);
  hub.metrics.countFeedback(caller.tenant, agent, rating);
  return feedback;
}

/** Follows an answer down through the tasks that only passed it on. One that a lead wrote is its team's. */
function producerOf(task: Task): Task {
  const output = outputOf(task);
  if (output === undefined || task.kind === "agent") return task;
  const source = task.children.findLast(
    (child) => child.kind !== "model" && isDeepStrictEqual(outputOf(child), output),
  );
  return source ? producerOf(source) : task;
}

function planOf(task: Task): Task | undefined {
  return [...task.children.toReversed(), ...lineage(task)].find(({ kind }) => kind === "plan");
}

async function list(
  { hub, caller }: Call,
  filter: Omit<FeedbackFilter, "tenant">,
): Promise<api.FeedbackList> {
  const { limit } = filter;
  const rows = await hub.services.store.feedback.list({
    ...filter,
    tenant: caller.tenant,
    limit: limit + 1,
  });
  const { items, next } = pageOf(rows, limit, ({ id }) => id);
  return { feedback: items.map(({ body }) => JSON.parse(body)), next };
}
