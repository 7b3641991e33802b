import { type RouteConfig, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { joined } from "../../core/words/say.js";
import { faultsIn } from "../../remote/protocol.js";
import type { Me, Role } from "../api.js";
import { has } from "../auth/auth.js";
import type { Hub } from "../hub.js";
import { ApiError, type Frozen, Label } from "../schemas.js";
import { readJson } from "./body.js";
import { Refusal } from "./errors.js";

export interface Env {
  Variables: {
    caller?: Me;
    /** The id of the run that the request concerns, for the log. */
    run?: string;
  };
}

/** One operation: how the OpenAPI document describes it, and what it does. */
export interface Route {
  readonly doc: RouteConfig;
  handle(hub: Hub, http: Context<Env>): Promise<Response>;
}

/** A request whose sender is known, holds one of the route's roles and is within their rate limit. */
export interface Call<Query = unknown, Body = unknown> {
  readonly hub: Hub;
  readonly caller: Me;
  /** The path's `{id}`, where it has one. */
  readonly id: string;
  readonly query: Query;
  readonly body: Body;
  readonly http: Context<Env>;
}

type Address = { readonly method: "get" | "post" | "patch" | "delete"; readonly path: string };

export interface RouteOptions<Query, Body, Reply> {
  /** Its name in generated clients. */
  readonly name: string;
  readonly summary: string;
  /** The caller needs one of these. Which runs or asks they may touch is for `handle` to check. */
  readonly roles: readonly Role[] | "any";
  /** For a route that takes a token of its own in place of a key. */
  tokenHolder?(hub: Hub, request: Request, id: string): Promise<Me>;
  /** It does not count against the tenant's rate limit. */
  readonly unmetered?: true;
  readonly query?: z.ZodObject & z.ZodType<Query>;
  readonly headers?: z.ZodObject;
  /** Without it the body is left unread. */
  readonly body?: z.ZodType<Body>;
  /** Answers a body that cannot be read or does not fit, where a protocol has its own way to say so. */
  refuseBody?(refusal: Refusal): Response;
  /** The `base64` of its body's `files` counts towards the limit for files, and not that for JSON. */
  readonly takesFiles?: true;
  /** A schema, or the media type of a `Response` that `handle` makes itself. */
  readonly reply: z.ZodType<Reply> | string;
  /** It may answer with server-sent events instead. */
  readonly streams?: true;
  /** The statuses of success. The first is used unless `handle` sets another. 200 by default. */
  readonly statuses?: readonly (200 | 201 | 202)[];
  handle(call: Call<Query, Body>): Promise<NoInfer<Frozen<Reply>> | Response>;
}

/** A keyed route. To add one, put it in a list under routes/ and name the list in routes/index.ts. */
export function route<Query, Body, Reply>(options: Address & RouteOptions<Query, Body, Reply>): Route {
  const { roles, path, statuses: [status = 200] = [] } = options;
  return {
    doc: describe(options),
    async handle(hub, http) {
      const request = http.req.raw;
      const caller = await (options.tokenHolder?.(hub, request, http.req.param("id") ?? "") ??
        hub.authenticate(request));
      http.set("caller", caller);
      if (roles !== "any" && !roles.some((role) => has(caller, role))) {
        throw new Refusal("forbidden", { code: "needs-role", role: joined("either", roles) });
      }
      // A busy tenant must not make the server look unready, or hide its metrics.
      if (!has(caller, "monitor") && !options.unmetered) await hub.countRequest(caller.tenant);
      const id = path.includes("{id}") ? checked("The id in the path", Label, http.req.param("id")) : "";
      const query = checked<Query>("The query", options.query ?? unread(), http.req.query());
      let body: Body;
      try {
        const sent =
          options.body && (await readJson(request, caller.tenant, hub.uploads, options.takesFiles));
        // Our own routes take no body as no fields. To another protocol it is not JSON.
        if (sent === undefined && options.refuseBody) throw new Refusal("malformed", "The body is empty.");
        body = checked("The body", options.body ?? unread<Body>(), sent === undefined ? {} : sent);
      } catch (error) {
        if (options.refuseBody && error instanceof Refusal && error.status === 400)
          return options.refuseBody(error);
        throw error;
      }
      http.status(status);
      const reply = await options.handle({ hub, caller, id, query, body, http });
      if (reply instanceof Response) return reply;
      http.header("content-type", "application/json");
      return http.body(JSON.stringify(reply));
    },
  };
}

function withMethod(method: Address["method"]) {
  return <Query, Body, Reply>(path: string, options: RouteOptions<Query, Body, Reply>): Route =>
    route({ method, path, ...options });
}

route.get = withMethod("get");
route.post = withMethod("post");
route.patch = withMethod("patch");
route.delete = withMethod("delete");

const ANYTHING = z.any();

/** Where a route gives no schema, nothing fixes the type, and it is `unknown`. */
function unread<Value>(): z.ZodType<Value> {
  return ANYTHING;
}

export function checked<Value>(what: string, schema: z.ZodType<Value>, given: unknown): Value {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  throw new Refusal("bad-input", `${what} is not valid: ${faultsIn(result.error).slice(0, 2000)}`);
}

export function content(schema: z.ZodType | string): Record<string, { schema: z.ZodType }> {
  return typeof schema === "string"
    ? { [schema]: { schema: z.string() } }
    : { "application/json": { schema } };
}

const SUCCESS = { 200: "Done.", 201: "Created.", 202: "The run is still moving." };

function describe<Query, Body, Reply>(options: Address & RouteOptions<Query, Body, Reply>): RouteConfig {
  const { method, path, name, summary, roles, query, headers, body, reply, statuses = [200] } = options;
  const successes = statuses.map((status) => [
    status,
    {
      description: SUCCESS[status],
      content: { ...content(reply), ...(options.streams && content("text/event-stream")) },
    },
  ]);
  const anyone = options.tokenHolder ? "The task's callback token." : "Any key.";
  return {
    method,
    path,
    operationId: name,
    summary,
    description: roles === "any" ? anyone : `Roles: ${[...new Set([...roles, "admin"])].join(", ")}.`,
    security: [{ key: [] }],
    request: {
      params: path.includes("{id}") ? z.object({ id: Label }) : undefined,
      query,
      headers,
      body: body && { required: !body.safeParse({}).success, content: content(body) },
    },
    responses: {
      ...Object.fromEntries(successes),
      default: { description: "Refused or failed. The code says why.", content: content(ApiError) },
    },
  };
}
