import { digest } from "../../core/digest.js";
import { messageOf } from "../../core/errors.js";
import type { Event } from "../../core/events.js";
import type { RunState } from "../../core/state.js";
import { millisecondsOf } from "../../define/options.js";
import type { WebhookConfig } from "../../define/server-config.js";
import { outboundFetch } from "../../http/outbound.js";
import { retryAfterOf } from "../../http/retry-after.js";
import { signedHeaders } from "../../remote/signature.js";
import type { Notice } from "../../store/server/notices.js";
import { type Loop, repeat } from "../../time/clock.js";
import { shownNotice } from "../../views/requester.js";
import type { Hub } from "../hub.js";

const RETRIES = ["5s", "30s", "5m", "30m", "2h", "6h", "16h"];
const TIMEOUT_MS = 15_000;
/** After this long, a try whose server has said nothing is made again. */
const LEASE_MS = 4 * TIMEOUT_MS;
/** How often to look for notices that other processes stored. */
const POLL_MS = 1000;
const AT_ONCE = 64;
/** How long the tries in flight get when the server closes. */
const GRACE_MS = 2000;

/** Delivers the store's notices at least once, signed as the Standard Webhooks specification says. */
export class Webhooks {
  readonly #tries = new Map<AbortController, Promise<void>>();
  readonly #loop?: Loop;

  constructor(private readonly hub: Hub) {
    if (hub.config.webhooks?.length)
      this.#loop = repeat(hub.services.clock, POLL_MS, () => this.#claim(), true);
  }

  /** Spares the wait for the next poll, when this process has just stored a notice. */
  notice(run: RunState, events: readonly Event[]): void {
    if (run.root?.end || events.some(({ type }) => type.startsWith("ask."))) this.#loop?.ring();
  }

  async close(): Promise<void> {
    await this.#loop?.stop();
    const cancel = this.hub.services.clock.after(GRACE_MS, () => {
      for (const stop of this.#tries.keys()) stop.abort(new Error("The server closed."));
    });
    await Promise.all(this.#tries.values());
    cancel();
  }

  async #claim(): Promise<void> {
    const { store, clock } = this.hub.services;
    const now = clock.now();
    const due = await store.notices
      .claim(now, now + LEASE_MS, AT_ONCE - this.#tries.size)
      .catch(this.#trouble);
    for (const notice of due) this.#begin(notice);
  }

  #begin(notice: Notice): void {
    const stop = new AbortController();
    const cancel = this.hub.services.clock.after(TIMEOUT_MS, () =>
      stop.abort(new Error("No answer in time.")),
    );
    const tried = this.#deliver(notice, stop.signal).catch(this.#trouble);
    const ended = tried.then(() => {
      cancel();
      this.#tries.delete(stop);
      this.#loop?.ring();
    });
    this.#tries.set(stop, ended);
  }

  async #deliver(notice: Notice, signal: AbortSignal): Promise<void> {
    const { config, services, log, metrics } = this.hub;
    const { tenant, tries } = notice;
    const { type, at, ...data } = shownNotice(JSON.parse(notice.body));
    const body = JSON.stringify({ type, timestamp: at, data: { tenant, ...data } });
    const id = `msg_${digest(JSON.stringify([tenant, notice.id]))}`;
    const done = new Set<string>(JSON.parse(notice.done));
    const pending = (config.webhooks ?? []).filter(
      (hook) => wants(hook, tenant, type) && !done.has(nameOf(hook)),
    );
    const faults = await Promise.all(
      pending.map(async (hook) => {
        const fault = await post(hook, { id, body, now: services.clock.now() }, signal);
        metrics.countWebhook(tenant, fault ? "failed" : "delivered");
        // Only the host, since a webhook's path is often a secret.
        if (fault) log.warn({ tenant, id, host: new URL(hook.url).host, tries, ...fault }, "webhook failed");
        else done.add(nameOf(hook));
        return fault;
      }),
    );
    const { store } = services;
    if (!faults.some(Boolean)) return store.notices.remove(notice);
    const pause = millisecondsOf((config.webhookRetries ?? RETRIES)[tries - 1]);
    if (pause === undefined) {
      log.error({ tenant, id, type, tries }, "webhook given up");
      return store.notices.remove(notice);
    }
    const asked = faults.map((fault) => fault?.retryAfterMs ?? 0);
    const due_at = services.clock.now() + Math.round(Math.max(pause, ...asked) * (1 + Math.random() / 4));
    await store.notices.update(notice, { due_at, done: JSON.stringify([...done]) });
  }

  #trouble = (error: unknown): never[] => {
    this.hub.services.faults.report("Webhooks cannot use the store")(error);
    return [];
  };
}

function wants(hook: WebhookConfig, tenant: string, type: string): boolean {
  return (
    (hook.tenant ?? tenant) === tenant &&
    (hook.events?.some((event) => event === type) ?? type !== "message.added")
  );
}

function nameOf({ url, tenant = "" }: WebhookConfig): string {
  return digest(JSON.stringify([url, tenant]));
}

interface Fault {
  readonly fault: string;
  readonly retryAfterMs?: number;
}

/** Gives what went wrong, if anything. A redirect is a failure: it could lead the request anywhere. */
async function post(
  { url, secret }: WebhookConfig,
  { id, body, now }: { id: string; body: string; now: number },
  signal: AbortSignal,
): Promise<Fault | undefined> {
  const headers = signedHeaders(secret, id, body, now);
  try {
    const response = await outboundFetch(url, { method: "POST", headers, body, redirect: "manual", signal });
    await response.body?.cancel();
    if (response.ok) return undefined;
    return { fault: `HTTP ${response.status}`, retryAfterMs: retryAfterOf(response.headers) };
  } catch (error) {
    return { fault: messageOf((error instanceof Error && error.cause) || error) };
  }
}
