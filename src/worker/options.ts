import type { Json } from "../core/json.js";
import type { Config } from "../define/config.js";
import * as is from "../define/options.js";
import type { Awaitable, Duration } from "../define/runnable.js";
import type { Bid } from "../routing/auction.js";

export interface WorkerOptions {
  /** The server to register with. Without one, the worker waits for a config's `remote()` to call it. */
  readonly hub?: string;
  /** A key with the role "agent". */
  readonly key?: string;
  /** What the hub signs with. A worker that registers makes up its own by default. */
  readonly secret?: string;
  /** Where the hub reaches it. By default, where it listens. */
  readonly url?: string;
  /** For `serveWorker`. By default, a free port of loopback. */
  readonly port?: number;
  readonly host?: string;
  /** Models, accounts and limits for the runnable. Its store is in memory by default. */
  readonly config?: Omit<Config, "runs">;
  /** A task that takes longer is accepted, and its result sent by callback. 2 s by default. */
  readonly answerWithin?: Duration;
  /** How long an accepted task may take. 24 h by default. */
  readonly deadline?: Duration;
  /** 10 s by default. */
  readonly heartbeat?: Duration;
  /** Tasks at once. More are sent back, for another replica or for later. 64 by default. */
  readonly capacity?: number;
  /** Its offer in an auction, if it makes one. The load is filled in. */
  readonly bid?: (request: Json) => Awaitable<Bid | undefined>;
  /** Told of trouble with the hub. By default, a line on standard error. */
  readonly onError?: (error: Error) => void;
}

export function checkWorkerOptions(where: string, options: WorkerOptions): void {
  is.checkOptions(where, options, {
    hub: is.httpUrl,
    key: is.text,
    secret: is.signingSecret,
    url: is.httpUrl,
    port: is.whole(0),
    host: is.text,
    config: is.anything,
    answerWithin: is.duration,
    deadline: is.duration,
    heartbeat: is.duration,
    capacity: is.whole(1),
    bid: is.func,
    onError: is.func,
  });
  const { hub, key, secret } = options;
  if (hub && !key)
    throw is.badOption(where, ["key"], 'needs "key". Make one with: convoke key create --role agent');
  if (!hub && !secret)
    throw is.badOption(where, [], 'needs "hub" to register with, or the "secret" of its remote().');
}
