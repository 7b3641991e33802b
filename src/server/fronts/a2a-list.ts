/** A2A's ListTasks: an agent's runs that the caller may read, the most recently changed first. */
import { type ListTasksRequest, type ListTasksResponse, type Task, TaskState } from "@a2a-js/sdk";
import { RequestMalformedError } from "@a2a-js/sdk/errors";
import type { RunStatus } from "../../core/state.js";
import type { Changed, ChangedFilter, Place } from "../../store/server/runs.js";
import { isMember } from "../auth/access.js";
import { has } from "../auth/auth.js";
import { runView } from "../background/outcomes.js";
import { type Call, checked } from "../http/route.js";
import { Label } from "../schemas.js";
import { taskOf } from "./a2a-task.js";

/** No run is ever in A2A's other states. */
const STATUSES: Partial<Record<TaskState, readonly RunStatus[]>> = {
  [TaskState.TASK_STATE_COMPLETED]: ["done"],
  [TaskState.TASK_STATE_FAILED]: ["failed"],
  [TaskState.TASK_STATE_CANCELED]: ["cancelled"],
  [TaskState.TASK_STATE_WORKING]: ["running", "waiting"],
  [TaskState.TASK_STATE_INPUT_REQUIRED]: ["blocked", "waiting"],
};

export async function listTasks(
  call: Call,
  name: string,
  request: ListTasksRequest,
): Promise<ListTasksResponse> {
  const { pageSize = 50, status, includeArtifacts } = request;
  if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > 100)
    throw new RequestMalformedError('"pageSize" takes a whole number from 1 to 100.');
  const after = request.pageToken ? placeOf(request.pageToken) : undefined;
  const filter = await filterOf(call, name, request);
  if (filter.statuses?.length === 0) return { tasks: [], nextPageToken: "", pageSize, totalSize: 0 };
  const { store } = call.hub.services;
  let rows = await store.changedRuns.list(
    filter,
    after,
    filter.statuses?.includes("waiting") ? undefined : pageSize + 1,
  );
  let totalSize = await store.changedRuns.count(filter);
  if (filter.statuses?.includes("waiting")) {
    // Only its journal says whether a run waits for a person or for a time.
    const others = new Set<string>();
    for (const row of await store.changedRuns.list({ ...filter, statuses: ["waiting"] })) {
      if ((await taskAt(call, row)).status?.state !== status) others.add(row.id);
    }
    rows = rows.filter(({ id }) => !others.has(id));
    totalSize -= others.size;
  }
  const tasks: Task[] = [];
  for (const row of rows.slice(0, pageSize)) {
    const task = await taskAt(call, row);
    tasks.push(includeArtifacts ? task : { ...task, artifacts: [] });
  }
  const last = rows.length > pageSize ? rows[pageSize - 1] : undefined;
  return { tasks, nextPageToken: last ? tokenOf(last) : "", pageSize, totalSize };
}

async function filterOf(
  { hub, caller }: Call,
  name: string,
  request: ListTasksRequest,
): Promise<ChangedFilter> {
  const { contextId, status, statusTimestampAfter } = request;
  if (status === TaskState.UNRECOGNIZED)
    throw new RequestMalformedError('"status" is not a state of a task.');
  const since = statusTimestampAfter ? Date.parse(statusTimestampAfter) : undefined;
  if (Number.isNaN(since))
    throw new RequestMalformedError('"statusTimestampAfter" takes a time in ISO 8601.');
  const { tenant, user } = caller;
  const context = contextId ? checked("The contextId", Label, contextId) : undefined;
  const readsAll =
    has(caller, "viewer") ||
    (context !== undefined && isMember(caller, await hub.services.store.threads.find(tenant, context)));
  const statuses = status ? (STATUSES[status] ?? []) : undefined;
  return { tenant, name, context, since, statuses, requester: readsAll ? undefined : user };
}

async function taskAt(call: Call, { id, updated_at }: Changed): Promise<Task> {
  const task = await taskOf(
    call,
    await runView(call, await call.hub.app.run(id, { tenant: call.caller.tenant })),
  );
  return {
    ...task,
    status: task.status && { ...task.status, timestamp: new Date(updated_at).toISOString() },
  };
}

function tokenOf({ id, updated_at }: Place): string {
  return Buffer.from(`${updated_at} ${id}`).toString("base64url");
}

function placeOf(token: string): Place {
  const [, time, id] = /^(\d{1,15}) (\P{Cc}+)$/u.exec(Buffer.from(token, "base64url").toString()) ?? [];
  if (id === undefined) throw new RequestMalformedError('"pageToken" is not the "nextPageToken" of a page.');
  return { id, updated_at: Number(time) };
}
