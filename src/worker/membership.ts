import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import { ConvokeError } from "../core/errors.js";
import { modelSettingsOf, partsOf } from "../core/kinds/index.js";
import { millisecondsOf } from "../define/options.js";
import type { Runnable } from "../define/runnable.js";
import type { Contract } from "../remote/contract.js";
import { repeatingOf } from "../runtime/kinds/tool/served.js";
import { askHub, HubError } from "./hub-client.js";
import type { WorkerOptions } from "./options.js";

export interface Membership {
  drain(): Promise<void>;
  leave(): Promise<void>;
}

const TIMEOUT_MS = 5000;

/** Registers, then heartbeats until it leaves. A hub that is down is waited for; one that says no is an error. */
export async function join(
  runnable: Runnable,
  options: WorkerOptions & Record<"hub" | "key" | "url" | "secret", string>,
  report: (error: unknown) => void,
): Promise<Membership> {
  const { hub, key: token, url, secret } = options;
  const replica = randomBytes(8).toString("hex");
  const heartbeat_ms = millisecondsOf(options.heartbeat ?? "10s");
  const registration = { replica, url, secret, heartbeat_ms, contract: contractOf(runnable, options) };
  const agents = `${hub.replace(/\/$/, "")}/v1/agents`;
  const send = (path: string, body?: unknown): Promise<unknown> =>
    askHub({ url: agents + path, token, body, method: body ? "POST" : "DELETE", timeoutMs: TIMEOUT_MS });
  const own = `/${runnable.name}`;

  await send("", registration).catch((error: unknown) => {
    if (!(error instanceof HubError) || error.isPassing) return report(error);
    throw new ConvokeError("bad-config", `The hub refused to register "${runnable.name}": ${error.message}`);
  });
  const left = new AbortController();
  let draining = false;
  const beat = (): Promise<unknown> =>
    send(`${own}/heartbeat`, { replica }).catch((error: unknown) => {
      if (error instanceof HubError && error.httpStatus === 404 && !draining) return send("", registration);
      throw error;
    });
  const keepBeating = async (): Promise<void> => {
    while (await sleep(heartbeat_ms, true, { signal: left.signal }).catch(() => false))
      await beat().catch(report);
  };
  const beating = keepBeating();
  return {
    async drain() {
      draining = true;
      await send(`${own}/drain`, { replica }).catch(report);
    },
    async leave() {
      left.abort();
      await beating;
      await send(`${own}?replica=${replica}`).catch(report);
    },
  };
}

function contractOf({ spec, code }: Runnable, { deadline }: WorkerOptions): z.input<typeof Contract> {
  const { name, description, version, tags, input, output, scopes } = spec;
  const settings = modelSettingsOf(spec);
  return {
    name,
    description,
    version,
    tags,
    input,
    output,
    scopes,
    declines: "declines" in spec ? spec.declines : undefined,
    examples: code.examples,
    ...repeatingOf(spec),
    deadline_ms: millisecondsOf(deadline),
    tools: [...new Set(partsOf(spec))].slice(0, 200),
    model: settings?.model,
    context_tokens: settings?.contextTokens,
  };
}
