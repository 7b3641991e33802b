import { ConvokeError } from "../core/errors.js";
import { canonical, toJson } from "../core/json.js";
import type { RunState } from "../core/state.js";
import { hasEarlier } from "../core/thread/earlier.js";
import { type App, servicesOf, stateOf } from "../runtime/app/app.js";
import type { Scoped } from "../runtime/app/options.js";
import { traceOf } from "../views/outcome.js";
import type { Trace } from "../views/types.js";
import { shapeOf, toolCalls } from "./checks.js";
import { assertCase, type Case, type Expected, type ExpectedCall } from "./suite.js";

interface Remark {
  readonly rating: string;
  readonly agent: string;
  readonly comment?: string;
}

const MOST_REMARKS = 100;

/** A run that went well is expected to go the same way. One that failed, or was rated bad, to go otherwise. */
export async function caseFromRun(app: App, id: string, scope: Scoped = {}): Promise<Case> {
  const run = await app.run(id, scope);
  const state = await stateOf(app, run);
  const trace = traceOf(state);
  if (trace.status !== "done" && trace.status !== "failed") {
    throw new ConvokeError(
      "conflict",
      `The run "${id}" is ${trace.status}. Only one that is done or has failed can become a case.`,
    );
  }
  const { key, tenant, requester, context, plan } = state.start;
  const beyond = hasEarlier(state)
    ? "earlier requests in its thread"
    : state.files.size > 0 && "attached files";
  if (beyond) throw new ConvokeError("conflict", `The run "${id}" saw ${beyond}, which a case cannot hold.`);
  const rows = await servicesOf(app).store.feedback.list({ tenant, run: key, limit: MOST_REMARKS });
  const feedback = rows.map(
    ({ rating, agent, body }): Remark => ({ rating, agent, comment: JSON.parse(body).comment }),
  );
  const complaints = feedback.filter(({ rating }) => rating === "bad");
  const wentWell = trace.status === "done" && complaints.length === 0;
  const made = toJson(
    {
      id,
      run: trace.name,
      input: trace.input,
      requester,
      context,
      plan,
      expect: wentWell ? sameAs(state, trace) : otherThan(trace, complaints),
      stubs: Object.fromEntries(writesOf(state, trace).map(({ name, output = null }) => [name, output])),
      data: feedback.length > 0 ? { feedback } : undefined,
      recording: await run.recording(),
    },
    "The case",
  );
  assertCase(made);
  return made;
}

function writesOf(state: RunState, trace: Trace): Trace["tasks"] {
  return toolCalls(trace).filter(
    ({ path, status }) => status === "done" && state.tasks.get(path)?.spec.writes,
  );
}

function sameAs(state: RunState, trace: Trace): Expected {
  const { output, plans, tasks } = trace;
  const writes = writesOf(state, trace);
  const calls = toolCalls(trace)
    .filter(({ status }) => status === "done")
    .map(
      (task): ExpectedCall =>
        writes.includes(task) ? { tool: task.name, input: task.input ?? null } : task.name,
    );
  const unused = Object.values(state.spec.nodes).filter(
    (node) => node.kind === "tool" && node.writes && !toolCalls(trace).some(({ name }) => name === node.name),
  );
  return {
    // Prose is not expected exactly, since a model never writes the same prose twice.
    output: typeof output === "string" && tasks.some(({ kind }) => kind === "model") ? undefined : output,
    plan: plans[0] && shapeOf(plans[0].plan),
    calls: [...new Map(calls.map((call) => [canonical(call), call])).values()],
    never: unused.map(({ name }) => name),
  };
}

function otherThan({ output }: Trace, complaints: readonly Remark[]): Expected {
  const comments = complaints.flatMap(({ comment }) => comment || []);
  const judge = `An earlier answer drew this complaint, which must not be true of this one: ${comments.join("\n")}`;
  return { unlike: output, judge: comments.length > 0 ? judge : undefined };
}
