import type { AskKind } from "../core/asks.js";
import { digest } from "../core/digest.js";
import type { Failure } from "../core/errors.js";
import type { Setback } from "../core/events.js";
import { canonical, copy, type Json, preview, toJson } from "../core/json.js";
import { lineage, type ToolTask } from "../core/state.js";
import { isDoubtful } from "../core/trust.js";
import { originalOf } from "../core/writes.js";
import * as is from "../define/options.js";
import type { Runnable } from "../define/runnable.js";
import type { ToolContext } from "../define/tool.js";
import type { KeyState } from "../store/write-keys.js";
import { declaredBy, isUnauthorized } from "../tools/failures.js";
import { keyedWrite } from "../views/index-rows.js";
import type { Attempt, Result } from "./attempt.js";
import { sleep } from "./clock.js";
import { assertPermitted } from "./gates.js";
import type { Services } from "./services.js";
import { admitted, contextOf, failureFrom, invoke } from "./user-code.js";

const KEY_POLL_MS = 50;

/** The gateway that every tool call passes through. Never throws. */
export async function callTool(services: Services, task: ToolTask, attempt: Attempt): Promise<Result> {
  const { path, spec } = task;
  const writes = spec.effect !== "read";
  // Whether the tool's own code has been entered, and whether it has returned.
  let stage: "before" | "inside" | "after" = "before";
  try {
    const tool = services.catalog.get(spec.name);
    assertPermitted(services, task, tool);
    const instead = task.businessKey === undefined ? undefined : await claimKey(services, task, attempt);
    if (instead) return instead;
    attempt.begin();
    const account = accountOf(services, task);
    let unsure: { confidence: number; doubt: string } | undefined;
    const doubt = (confidence: number, reason: string): void => {
      is.checkOptions("doubt", { confidence }, { confidence: is.required(is.between(0, 1)) });
      if (confidence < (unsure?.confidence ?? 1))
        unsure = { confidence, doubt: services.accounts.redact(String(reason)) };
    };
    const call = (credential?: string): unknown => {
      attempt.signal.throwIfAborted();
      stage = "inside";
      const { signal, number } = attempt;
      const context: ToolContext = {
        ...contextOf(task),
        key: keyOf(task),
        signal,
        attempt: number,
        credential,
        doubt,
      };
      return invoke(tool, "run", copy(task.input ?? null), context);
    };
    const returned = await (account === undefined ? call() : withCredential(services, account, call));
    stage = "after";
    const given = toJson(returned, `The result of "${spec.name}"`);
    const clean = account === undefined ? given : JSON.parse(services.accounts.redact(JSON.stringify(given)));
    const value = await admitted(tool, "output", clean, contextOf(task));
    const redo = unsure && !writes && !task.redo && isDoubtful(task, unsure.confidence);
    const summary = await summaryOf(tool, task, value);
    const event = { type: redo ? "task.redone" : "task.done", path, value, summary, ...unsure } as const;
    return { event, late: writes ? { type: "attempt.landed", path, value } : undefined };
  } catch (error) {
    const { failure, ...rest } = setbackOf(error, stage, writes);
    const message = services.accounts.redact(failure.message);
    return { event: { type: "attempt.failed", path, failure: { ...failure, message }, ...rest } };
  }
}

/** Only a tool's own word, or never having entered it, shows that a write did not happen. */
function setbackOf(error: unknown, stage: "before" | "inside" | "after", writes: boolean): Setback {
  const uncertain = (writes && stage !== "before") || undefined;
  if (stage === "after") return { failure: failureFrom(error, "bad-output"), uncertain };
  const failure: Failure = { ...failureFrom(error, "tool-error"), retryable: true };
  return declaredBy(error) ?? { failure, uncertain };
}

/** The same for every attempt at one write, also when a later plan or a later run makes it. */
function keyOf(task: ToolTask): string {
  const { run, spec, businessKey, input = null } = task;
  if (businessKey !== undefined) return digest(canonical([run.start.tenant, spec.name, businessKey, input]));
  const original = spec.effect === "read" ? undefined : originalOf(task);
  return original ? keyOf(original) : digest(`${run.start.key} ${task.path}`);
}

/** A summary is a courtesy. A fault in it must not put a finished write in doubt. */
async function summaryOf(tool: Runnable, task: ToolTask, output: Json): Promise<string | undefined> {
  if (!tool.code.functions.summary) return undefined;
  try {
    return preview(String(await invoke(tool, "summary", copy(output), contextOf(task))), 500);
  } catch (error) {
    return `Its summary failed: ${failureFrom(error, "code-error").message}`;
  }
}

/** The tool's own account, or else that of the agent that it works for. No agent lends its own to another. */
function accountOf({ catalog }: Services, task: ToolTask): string | undefined {
  const holder = lineage(task).find((above) => above.kind === "agent" || above.kind === "team");
  return catalog.get(task.spec.name).spec.account ?? (holder && catalog.get(holder.spec.name).spec.account);
}

async function withCredential(
  { accounts }: Services,
  account: string,
  call: (credential: string) => unknown,
): Promise<unknown> {
  const token = await accounts.token(account);
  try {
    return await call(token);
  } catch (error) {
    if (!isUnauthorized(error)) throw error;
    return call(await accounts.token(account, token));
  }
}

/** Takes the write's business key, or gives what must be recorded in place of making it. */
async function claimKey(
  { store, clock }: Services,
  task: ToolTask,
  { signal, confirm }: Attempt,
): Promise<Result | undefined> {
  const { path, spec, businessKey = "", decisions } = task;
  const write = keyedWrite(task, businessKey, task.input ?? null);
  const allowedAt = (kind: AskKind): number =>
    decisions.findLast(({ ask, verdict }) => ask.kind === kind && verdict === "approved")?.ask.openedAt ?? 0;
  const despite = {
    unknown: spec.effect === "idempotent" ? Infinity : allowedAt("outcome-unknown"),
    other: allowedAt("write-conflict"),
  };
  const claim = (): Promise<KeyState> => store.writeKeys.claim(write, despite, clock.now());
  const began = clock.now();
  let found = await claim();
  while (found.state === "pending" && !signal.aborted) {
    await sleep(clock, KEY_POLL_MS);
    if ((await store.writeKeys.look(write)).state !== "pending") found = await claim();
  }
  await confirm(began);
  if (signal.aborted && found.state === "free") await store.writeKeys.release(write);
  signal.throwIfAborted();
  if (found.state === "free") return undefined;
  if (found.state === "done")
    return { event: { type: "task.done", path, value: found.result, replayOf: found.origin } };
  const earlier = `"${spec.name}" was called for the key "${businessKey}" at ${found.origin}`;
  const setback: Setback =
    found.state === "other"
      ? { failure: { code: "write-conflict", message: `${earlier}, with different arguments.` } }
      : { failure: { code: "interrupted", message: `${earlier}, and was cut off.` }, uncertain: true };
  return { event: { type: "attempt.failed", path, ...setback } };
}
