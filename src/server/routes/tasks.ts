/** What a worker may do with the token of an attempt that it holds. */

import { z } from "@hono/zod-openapi";
import { digest } from "../../core/digest.js";
import { canonical } from "../../core/json.js";
import type { ToolTask } from "../../core/state.js";
import { chainBeneath } from "../../remote/chain.js";
import { hashOfToken, refOf, settlementOf } from "../../remote/messages.js";
import { Delegated, Delegation, Result } from "../../remote/protocol.js";
import { attemptOf, settleAttempt } from "../../runtime/kinds/tool/callback.js";
import { delegate, deliverRelays } from "../../runtime/spending/delegation.js";
import type { AttemptRow } from "../../store/remote/attempts.js";
import type { Me } from "../api.js";
import { bearerOf } from "../auth/auth.js";
import { thenWait, WaitQuery } from "../background/outcomes.js";
import { Refusal } from "../http/errors.js";
import { type Call, type Route, route } from "../http/route.js";
import type { Hub } from "../hub.js";
import { startable } from "../start.js";

export const taskRoutes: readonly Route[] = [
  route.post("/v1/tasks/{id}/result", {
    name: "settleTask",
    summary: "Give the result of a task that a worker accepted.",
    roles: "any",
    tokenHolder,
    body: Result,
    reply: z.object({ settled: z.boolean() }),
    async handle(call) {
      const { hub, id, body, http } = call;
      if (body.task_id !== id) {
        throw new Refusal(
          "bad-input",
          `This token is for the task "${id}", and the result has another task_id.`,
        );
      }
      const { row, task } = await attemptHeld(call);
      const result = settlementOf(body, task?.spec.writes ?? true, bearerOf(http.req.raw) ?? "");
      const verdict = await settleAttempt(hub.services, refOf(row), result);
      await hub.services.store.attempts.remove(id);
      if (verdict === "late") throw late();
      return { settled: true };
    },
  }),
  route.post("/v1/tasks/{id}/runs", {
    name: "delegateWork",
    summary: "Ask for more work, for the task's own tenant and requester. Asking again gives the same run.",
    roles: "any",
    tokenHolder,
    query: WaitQuery,
    body: Delegation,
    reply: Delegated.extend({ output: z.unknown().optional() }),
    statuses: [200, 202],
    async handle(call) {
      const { name, input = null } = call.body;
      const { row, task } = await attemptHeld(call);
      if (!task) throw late();
      assertMayAsk(call.hub, task, name);
      const { tenant, requester, context, asked } = task.run.start;
      // Under the idempotency key, so that a retried attempt finds its work and does not repeat it.
      const id = `k-${digest(canonical([row.key, name, input]))}`;
      const options = {
        id,
        tenant,
        requester,
        context,
        timeZone: asked?.timeZone,
        chain: chainBeneath(task, name, input),
      };
      const { app, services } = call.hub;
      const run = await thenWait(call, async () => {
        const started = await delegate(services, task, id, () => app.start(name, input, options));
        if (!started) throw late();
        return started;
      });
      const { status, output, error } = await run.trace({ as: "requester" });
      // By the time that its worker has the result, the asking run has been charged for it.
      if (status !== "running") await deliverRelays(services);
      call.http.status(status === "running" ? 202 : 200);
      return { id, status, output, error: error && { code: error.code, message: error.message } };
    },
  }),
];

async function heldWith({ services }: Hub, request: Request, id: string): Promise<AttemptRow> {
  const row = await services.store.attempts.find(id);
  if (row?.token_hash === hashOfToken(bearerOf(request) ?? "")) return row;
  throw new Refusal("unauthenticated", "The token is not this task's, or the attempt has already ended.");
}

async function tokenHolder(hub: Hub, request: Request, id: string): Promise<Me> {
  const { tenant, agent } = await heldWith(hub, request, id);
  return { tenant, user: agent, roles: [], scopes: [], groups: [] };
}

/** Without a task once the attempt has ended. */
async function attemptHeld({ hub, http, id }: Call): Promise<{ row: AttemptRow; task?: ToolTask }> {
  const row = await heldWith(hub, http.req.raw, id);
  const task = await attemptOf(hub.services, refOf(row));
  http.set("run", task?.run.start.id);
  return { row, task };
}

function late(): Refusal {
  return new Refusal("conflict", "The attempt has already ended.");
}

function assertMayAsk({ services }: Hub, { spec }: ToolTask, name: string): void {
  const target = startable(services.config.runs ?? [], name);
  // A read needs no approval and is retried freely, so it may not delegate a write.
  if (target.spec.writes && !spec.writes) {
    throw new Refusal(
      "forbidden",
      `"${spec.name}" only reads, so it cannot ask for "${name}", which can write.`,
    );
  }
}
