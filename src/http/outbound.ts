/** The one way in which Convoke makes an HTTP request. Lint refuses the global `fetch` everywhere else. */
import type { Dispatcher } from "undici";
import { messageOf } from "../core/errors.js";
import { isObject, MAX_JSON_BYTES } from "../core/json.js";
import { eventLimit, sizeLimit } from "./body.js";
import type { Certificates } from "./dispatcher.js";
import { type ProxyChoice, proxyFor } from "./proxy.js";

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** undici's words for a plain HTTP request that went as far as the proxy, and was stopped there. */
const PROXY_WANTS_LOGIN = "Proxy Authentication Required (407)";

/**
 * No byte of the request reached its server, so it had no effect. After any other error, it may have had one.
 * It has the type and message of `fetch`'s own errors, by which providers' clients know a network fault.
 */
export class NotSent extends TypeError {
  constructor(
    /** Such as ECONNREFUSED. Unlike the cause's message, it holds no address. */
    readonly reason: string,
    cause: unknown,
  ) {
    super("fetch failed", { cause });
  }
}

/**
 * `fetch` with Convoke's rules. It takes the proxy that the environment names, follows a redirect only within one
 * site, and reads at most 10 MB. Once it is connected, nothing but the request's `signal` limits its time.
 */
export const outboundFetch: Fetch = createFetch();

/** The same, with another limit on a reply's size or with other certificates. */
export function createFetch(
  options: { readonly maxBytes?: number; readonly tls?: Certificates } = {},
): Fetch {
  const { maxBytes = MAX_JSON_BYTES, tls } = options;
  const pools = new Map<string | undefined, Dispatcher>();
  return async (input, init) => {
    const { createConnections, dispatcherFor } = await import("./dispatcher.js");
    let proxy: ProxyChoice | undefined;
    let sent = false;
    try {
      const target = URL.parse(input instanceof Request ? input.url : String(input));
      // Node refuses these too, but its errors repeat the whole URL.
      if (!target || target.username || target.password)
        throw new Error("the URL is not valid, or holds a login, which belongs in a header");
      proxy = proxyFor(target, process.env);
      const pool = pools.get(proxy?.url) ?? createConnections(proxy?.url, tls);
      pools.set(proxy?.url, pool);
      const dispatcher = dispatcherFor(pool, target, () => {
        sent = true;
      });
      // Node's types describe an older undici's dispatcher. Its `fetch` takes either.
      const routing: object = { dispatcher };
      // biome-ignore lint/style/noRestrictedGlobals: every other request is made through this one.
      return limited(await fetch(input, { ...init, ...routing }), maxBytes);
    } catch (error) {
      const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
      const cause = rootOf(error);
      const isPastProxy = sent && !(proxy && messageOf(cause) === PROXY_WANTS_LOGIN);
      throw isPastProxy || signal?.aborted ? error : notSent(cause, proxy);
    }
  };
}

/** The limit counts what is read after decompression. */
function limited(response: Response, maxBytes: number): Response {
  if (!response.body) return response;
  const isStream = response.headers.get("content-type")?.includes("text/event-stream");
  const body = response.body.pipeThrough((isStream ? eventLimit : sizeLimit)(maxBytes, "The reply"));
  // A `Response` cannot be constructed with a status above 599, which some gateways send.
  const { status, url, redirected, headers } = response;
  return Object.defineProperties(new Response(body, { status: Math.min(status, 599), headers }), {
    statusText: { value: response.statusText },
    url: { value: url },
    redirected: { value: redirected },
  });
}

function rootOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootOf(error.cause) : error;
}

function notSent(cause: unknown, proxy: ProxyChoice | undefined): NotSent {
  const code = codeOf(cause) ?? "no connection";
  if (!proxy) return new NotSent(code, cause);
  const through = `through the proxy in ${proxy.variable}`;
  return new NotSent(`${code}, ${through}`, new Error(`${messageOf(cause) || code}, ${through}`, { cause }));
}

/** The code of a network error or of its cause, such as ECONNRESET. */
export function codeOf(error: unknown): string | undefined {
  if (!isObject(error)) return undefined;
  return typeof error.code === "string" ? error.code : codeOf(error.cause);
}
