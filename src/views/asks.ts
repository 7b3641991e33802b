import { preview } from "../core/json.js";
import { plansAbove } from "../core/kinds/graph/place.js";
import type { OpenAsk } from "../core/policy/asks.js";
import { type Instant, lineage, type RunState, type Task } from "../core/state.js";
import { threadOf } from "../core/thread/earlier.js";
import { type Language, say } from "../core/words/say.js";
import type { Ask } from "./types.js";

export function iso(at: Instant): string {
  return new Date(at).toISOString();
}

export function askOf(task: Task, ask: OpenAsk, language?: Language): Ask {
  const { id, kind, message, input, schema, to, escalateTo, openedAt, expiresAt } = ask;
  const line = lineage(task);
  return compact({
    id,
    kind,
    run: task.run.start.id,
    path: task.path,
    thread: threadOf(task.run),
    requester: task.run.start.requester?.id,
    delegated: task.run.start.chain && true,
    subject: task.spec.name,
    message: say(message, language),
    input,
    context: compact({
      request: preview(task.run.root?.input ?? null, 2000),
      goal: plansAbove(task)[0]?.plan.goal,
      task: line.find(({ step }) => step?.description)?.step?.description,
    }),
    schema,
    to,
    escalateTo,
    openedAt: iso(openedAt),
    expiresAt: expiresAt === undefined ? undefined : iso(expiresAt),
    rejections: task.overrules?.length
      ? task.overrules.map((rejection) => compact({ ...rejection, at: iso(rejection.at) }))
      : undefined,
  });
}

export function openAsks(run: RunState, language?: Language): Ask[] {
  return [...run.asks].flatMap(([id, task]) =>
    task.ask?.id === id ? [askOf(task, task.ask, language)] : [],
  );
}

/** Without its undefined fields, so that a view is the same in the library as in JSON. */
export function compact<View extends object>(view: View): View {
  for (const key in view) if (view[key] === undefined) delete view[key];
  return view;
}
