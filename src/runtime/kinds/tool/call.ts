import { unreadBefore } from "../../../conversation/hold.js";
import { attachmentsIn } from "../../../core/attachments.js";
import { digest } from "../../../core/digest.js";
import type { Failure } from "../../../core/errors.js";
import type { FailedAttempt } from "../../../core/events.js";
import { canonical, copy } from "../../../core/json.js";
import { keyedWrite } from "../../../core/kinds/tool/keys.js";
import { originalOf } from "../../../core/kinds/tool/writes.js";
import { delegatorOf, type ToolTask } from "../../../core/state.js";
import * as is from "../../../define/options.js";
import type { ToolContext } from "../../../define/tool.js";
import type { RemoteReply } from "../../../remote/types.js";
import { declaredBy, failWith, isUnauthorized } from "../../../tools/failures.js";
import type { Attempt, Result } from "../../drive/attempt.js";
import type { Reservations } from "../../drive/reservations.js";
import { codeFor } from "../../members.js";
import type { Services } from "../../services.js";
import { contextOf, failureFrom, invoke } from "../../user-code.js";
import { claimKey } from "./business-key.js";
import { assertPermitted } from "./gates.js";
import { checkResult, type RawResult, recordOf } from "./result.js";

const loadKnowledge = () => import("../../../knowledge/runtime/search.js");

/** The gateway that every tool call passes through, be its code here or in a remote agent. Never throws. */
export async function callTool(
  services: Services,
  task: ToolTask,
  attempt: Attempt,
  reservations: Reservations,
): Promise<Result> {
  const { path, spec } = task;
  const writes = spec.effect !== "read";
  let entered = false;
  const enter = (): void => {
    attempt.assertWanted();
    entered = true;
  };
  try {
    const tool = codeFor(services, spec);
    assertPermitted(services, task, tool);
    const instead = task.businessKey === undefined ? undefined : await claimKey(services, task, attempt);
    if (instead) return instead;
    if (writes && task.run.start.thread !== undefined && (await isHeld(services, task, attempt)))
      return { event: { type: "attempt.held", path } };
    const { folder } = tool.code;
    const search =
      folder && (await (await loadKnowledge()).readySearch(services, reservations, task, attempt, folder));
    attempt.begin(spec.timeoutMs, writes);
    const reply = search
      ? { output: await search() }
      : await (spec.remote ? send : run)(services, task, attempt, enter);
    if ("accepted" in reply) {
      const until = services.clock.now() + (spec.remote?.deadlineMs ?? 0);
      return { event: { type: "attempt.accepted", path, at: reply.accepted.at, until } };
    }
    return recordOf(task, await checkResult(services, task, reply));
  } catch (error) {
    const { failure, ...rest } = failedAttemptOf(error, writes && entered);
    const message = services.accounts.redact(failure.message);
    return { event: { type: "attempt.failed", path, failure: { ...failure, message }, ...rest } };
  }
}

async function isHeld(
  services: Pick<Services, "store" | "clock">,
  task: ToolTask,
  attempt: Attempt,
): Promise<boolean> {
  const { businessKey, input = null, uncertain } = task;
  const began = services.clock.now();
  const unread = await unreadBefore(services, task);
  await attempt.confirm(began);
  // An earlier attempt that may have landed keeps the key in doubt.
  if (unread && businessKey !== undefined && !uncertain)
    await services.store.writeKeys.release(keyedWrite(task, businessKey, input));
  return unread !== undefined;
}

type Reply = RawResult | Extract<RemoteReply, { accepted: unknown }>;

function send(
  { remotes }: Pick<Services, "remotes">,
  task: ToolTask,
  { number, signal }: Attempt,
  enter: () => void,
): Promise<Reply> {
  const [file] = attachmentsIn(task.run, task.input ?? null);
  if (file)
    failWith(
      "bad-input",
      `${file.name} cannot be sent to a remote agent. Have a local member read it first.`,
    );
  enter();
  return remotes.call(task, { number, signal: signal(), key: keyOf(task) });
}

async function run(
  services: Pick<Services, "catalog" | "accounts">,
  task: ToolTask,
  attempt: Attempt,
  enter: () => void,
): Promise<Reply> {
  const account = accountOf(services, task);
  let unsure: { confidence: number; doubt: string } | undefined;
  const doubt = (confidence: number, reason: string): void => {
    is.checkOptions("doubt", { confidence }, { confidence: is.required(is.between(0, 1)) });
    if (confidence < (unsure?.confidence ?? 1))
      unsure = { confidence, doubt: services.accounts.redact(String(reason)) };
  };
  const call = (credential?: string): unknown => {
    const context: ToolContext = {
      key: keyOf(task),
      get signal() {
        return attempt.signal();
      },
      attempt: attempt.number,
      credential,
      doubt,
      ...contextOf(task),
    };
    enter();
    return invoke(codeFor(services, task.spec), "run", copy(task.input ?? null), context);
  };
  const output = await (account === undefined ? call() : withCredential(services, account, call));
  return { output, ...unsure };
}

/** A write is known not to have happened only if the tool says so, or was never called. */
function failedAttemptOf(error: unknown, mayHaveWritten: boolean): FailedAttempt {
  const failure: Failure = { ...failureFrom(error, "tool-error"), retryable: true };
  return declaredBy(error) ?? { failure, uncertain: mayHaveWritten || undefined };
}

/** The same for every attempt at one write, also when a later plan or a later run makes it. */
function keyOf(task: ToolTask): string {
  const { run, spec, businessKey, input = null } = task;
  if (businessKey !== undefined) return digest(canonical([run.start.tenant, spec.name, businessKey, input]));
  const original = spec.effect === "read" ? undefined : originalOf(task);
  return original ? keyOf(original) : digest(`${run.start.key} ${task.path}`);
}

/** The tool's own account, or else that of the agent that it works for. No agent lends its own to another. */
function accountOf({ catalog }: Pick<Services, "catalog">, task: ToolTask): string | undefined {
  const holder = delegatorOf(task);
  return (
    codeFor({ catalog }, task.spec).spec.account ?? (holder && catalog.get(holder.spec.name).spec.account)
  );
}

async function withCredential(
  { accounts }: Pick<Services, "accounts">,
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
