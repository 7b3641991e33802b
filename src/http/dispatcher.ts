/** The connections beneath `outboundFetch`. This is the only file that loads undici. */
import type { SecureContextOptions } from "node:tls";
import { Agent, type Dispatcher, ProxyAgent } from "undici";

/** Certificates for one destination, in place of Node's own. */
export type Certificates = Pick<SecureContextOptions, "ca" | "cert" | "key">;

/** A pool of connections, either direct or through one proxy. */
export function createConnections(proxy: string | undefined, tls: Certificates = {}): Dispatcher {
  if (proxy === undefined) return new Agent({ connect: tls });
  // Proxies commonly allow a tunnel only to port 443, so plain HTTP is handed to them as a request.
  return new ProxyAgent({ uri: proxy, proxyTunnel: false, requestTls: tls });
}

/**
 * The pool as one request to `target` may use it. `onSend` is called before the first byte is written.
 * undici's `compose` is not used, since it joins a reply's Set-Cookie headers into one.
 */
export function dispatcherFor(
  pool: Dispatcher,
  target: URL,
  onSend: () => void,
): Pick<Dispatcher, "dispatch"> {
  return {
    dispatch(options, handler) {
      if (!isSameSite(new URL(String(options.origin)), target)) {
        throw new Error("it redirected to another site, which is not followed");
      }
      // The name depends on the version of Node.
      const name = handler.onRequestStart ? "onRequestStart" : "onConnect";
      const start = handler[name];
      Reflect.set(handler, name, (...args: unknown[]) => {
        onSend();
        if (start) Reflect.apply(start, handler, args);
      });
      // Left at their defaults, these two end a call after 300 s of silence, whatever its own timeout.
      return pool.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
    },
  };
}

/** `fetch` would carry a key in a header such as `x-api-key` to wherever a redirect points. */
function isSameSite(next: URL, first: URL): boolean {
  return next.origin === first.origin || next.origin === `https://${first.host}`;
}
