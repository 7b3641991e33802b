import type { Logger } from "pino";
import { MAX_JSON_BYTES } from "../core/json.js";
import type { ServerConfig } from "../define/server-config.js";
import { type App, servicesOf } from "../runtime/app/app.js";
import type { Services } from "../runtime/services.js";
import type { Me } from "./api.js";
import { authenticator } from "./auth/auth.js";
import { Holds, Quota, rateLimit } from "./http/limits.js";
import { Metrics } from "./metrics.js";

/** What every route works with. */
export interface Hub {
  readonly app: App;
  readonly services: Services;
  readonly config: ServerConfig;
  /** The path that the server is mounted under, or "". */
  readonly basePath: string;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly holds: Holds;
  /** Bytes of request bodies that are still arriving. */
  readonly uploads: Quota;
  authenticate(request: Request): Promise<Me>;
  countRequest(tenant: string): Promise<void>;
}

export function createHub(app: App, config: ServerConfig, log: Logger, basePath: string): Hub {
  const holds = new Holds(config.maxStreams);
  return {
    app,
    services: servicesOf(app),
    config,
    basePath,
    log,
    metrics: new Metrics(app, holds.quota.held),
    holds,
    uploads: new Quota(20 * MAX_JSON_BYTES, "This tenant is already sending 200 MB at once. Try again."),
    authenticate: authenticator(app, config.oidc),
    countRequest: rateLimit(config.requestsPerMinute),
  };
}
