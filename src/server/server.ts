import { type Context, Hono } from "hono";
import { getPathNoStrict } from "hono/utils/url";
import { type Logger, pino } from "pino";
import * as is from "../define/options.js";
import type { ServerConfig } from "../define/server-config.js";
import { type App, servicesOf } from "../runtime/app/app.js";
import { logEvents } from "./background/run-log.js";
import { sweepReplicas } from "./background/sweep.js";
import { Webhooks } from "./background/webhooks.js";
import { BUILT_CONSOLE, consoleFile } from "./console.js";
import { Refusal, refusalFor } from "./http/errors.js";
import type { Env } from "./http/route.js";
import { createHub, type Hub } from "./hub.js";
import { ROUTES } from "./routes/index.js";
import { openApiRoute } from "./routes/openapi.js";

export interface ServerOptions {
  /** The path that it is mounted under, such as "/agents". Requests may come with it or stripped of it. */
  readonly basePath?: string;
  /** By default, JSON lines on standard error. */
  readonly logger?: Logger;
  /** The folder of the console's files, or false for the API alone. */
  readonly console?: string | false;
}

const RULES: is.Rules = {
  basePath: is.matching(/^(\/[\w.~-]+)*\/?$/, 'a plain path, such as "/agents"'),
  logger: is.anything,
  console: is.either(is.text, is.flag),
};

export interface Server {
  fetch(request: Request): Promise<Response>;
  /** Refuses new requests, ends streams and waits, and stops sending webhooks. The app stays open. */
  close(): Promise<void>;
}

const POLICY = [
  "default-src 'none'",
  ...["script-src", "style-src", "connect-src", "font-src", "base-uri"].map((kind) => `${kind} 'self'`),
  "img-src 'self' data:",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

/** The API and the console of an open app, as a `fetch` handler. Its settings are the config's `server`. */
export function createServer(app: App, options: ServerOptions = {}): Server {
  is.checkOptions("The server", options, RULES);
  const config: ServerConfig = servicesOf(app).config.server ?? {};
  const basePath = options.basePath?.replace(/\/$/, "") ?? "";
  const log = options.logger ?? pino({ level: config.log ?? "info" }, process.stderr);
  const hub = createHub(app, config, log, basePath);
  const { faults } = hub.services;
  faults.log = (err) => log.error({ err }, err.message);
  const webhooks = new Webhooks(hub);
  const sweep = sweepReplicas(hub.services);
  const stopObserving = hub.services.feed.observe((run, events) => {
    hub.metrics.countEvents(run, events);
    logEvents(log, run, events);
    webhooks.notice(run, events);
  });
  let closing: Promise<void> | undefined;

  const answer =
    (name: string, handle: (http: Context<Env>) => Promise<Response>) => async (http: Context<Env>) => {
      const began = performance.now();
      const refuse = (error: unknown): Response => {
        const refusal = refusalFor(error, http);
        if (refusal.status >= 500)
          log.error({ err: error, route: name, run: http.get("run") }, "request failed");
        return refusal.toResponse();
      };
      const response = closing ? shuttingDown(http) : await handle(http).catch(refuse);
      for (const [header, value] of Object.entries(HEADERS)) {
        if (!response.headers.has(header)) response.headers.set(header, value);
      }
      record(hub, http, name, response.status, performance.now() - began);
      return response;
    };

  const router = new Hono<Env>({ getPath: (request) => beneath(basePath, getPathNoStrict(request)) });
  for (const { doc, handle } of [...ROUTES, openApiRoute(ROUTES, basePath)]) {
    const name = `${doc.method.toUpperCase()} ${doc.path}`;
    router.on(
      doc.method,
      doc.path.replace(/{(\w+)}/g, ":$1"),
      answer(name, (http) => handle(hub, http)),
    );
  }
  const { console: folder = BUILT_CONSOLE } = options;
  router.notFound(
    answer("other", async (http) => {
      const file = folder && (await consoleFile(http, folder, basePath));
      if (file) return file;
      await hub.authenticate(http.req.raw);
      throw new Refusal("not-found", "There is no such route. /openapi.json lists them, with their methods.");
    }),
  );

  return {
    fetch: async (request) => router.fetch(request),
    close() {
      stopObserving();
      hub.holds.close();
      closing ??= sweep
        .stop()
        .then(() => webhooks.close())
        .finally(() => {
          faults.log = undefined;
        });
      return closing;
    },
  };
}

function beneath(basePath: string, path: string): string {
  return `${path}/`.startsWith(`${basePath}/`) ? path.slice(basePath.length) || "/" : path;
}

function shuttingDown(http: Context<Env>): Response {
  return refusalFor(new Refusal("closed", { code: "shutting-down" }), http).toResponse();
}

/** The route's pattern is recorded, never the address or a header, where a key might have been put. */
function record({ log, metrics }: Hub, http: Context<Env>, route: string, status: number, ms: number): void {
  const { tenant, user } = http.get("caller") ?? {};
  metrics.countRequest(tenant, route, status, ms);
  const level = http.req.method === "GET" && status < 400 ? "debug" : "info";
  log[level]({ route, status, ms: Math.round(ms), tenant, user, run: http.get("run") }, "request");
}
