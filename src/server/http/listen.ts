import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { ConvokeError, messageOf } from "../../core/errors.js";
import type { Server } from "../server.js";

export const DEFAULT_PORT = 4400;

/** How long requests in flight get to finish. */
const DRAIN_MS = 5000;

export interface Listening {
  readonly url: string;
  /** Closes the server, lets requests in flight finish, and frees the port. */
  close(): Promise<void>;
}

/** Puts a server on a port, of loopback unless `host` says otherwise. Port 0 takes a free one. */
export async function listen(
  server: Server,
  options: { port?: number; host?: string } = {},
): Promise<Listening> {
  const { port = DEFAULT_PORT } = options;
  // Node takes an empty host, as from an unset variable, for every interface.
  const host = options.host || "127.0.0.1";
  const http = createHttpServer(getRequestListener(server.fetch, { overrideGlobalObjects: false }));
  try {
    await once(http.listen({ port, host, backlog: 4096 }), "listening");
  } catch (cause) {
    await server.close();
    const message = `Cannot listen on ${host}, port ${port}: ${messageOf(cause)}. Choose another port or host.`;
    throw new ConvokeError("bad-usage", message, { cause });
  }
  const address = http.address();
  const shown = host === "0.0.0.0" || host === "::" ? "localhost" : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${shown}:${typeof address === "object" ? address?.port : port}`,
    async close() {
      const freed = new Promise((resolve) => http.close(resolve));
      // A connection that is kept alive becomes idle only once its last response has gone.
      const sweep = setInterval(() => http.closeIdleConnections(), 20);
      const cutOff = setTimeout(() => http.closeAllConnections(), DRAIN_MS);
      await Promise.all([server.close(), freed]);
      clearInterval(sweep);
      clearTimeout(cutOff);
    },
  };
}
