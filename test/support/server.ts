import { once } from "node:events";
import { createServer as createHttpServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { OpenOptions } from "convoke";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { createKey, createServer, listen, type ServerOptions } from "../../src/server/index.js";
import { openApp, tempStore } from "./apps.js";

/**
 * An app and its server on a free loopback port, closed when the test ends. This is the one place
 * where the server's tests choose a database. Pass the `store` of another to share it.
 */
export async function startServer(config: OpenOptions = {}, options: ServerOptions = {}) {
  const store = config.store ?? tempStore();
  const app = await openApp({ ...config, store });
  const logs = [];
  const logger = pino({ level: "debug" }, { write: (line) => logs.push(JSON.parse(line)) });
  const server = createServer(app, { logger, console: false, ...options });
  const listening = await listen(server, { port: 0 });
  onTestFinished(listening.close);
  const { url } = listening;
  return {
    app,
    store,
    server,
    url,
    logs,
    /** A client with a new key. */
    async as(user: string, roles: string, more = {}) {
      const { key, id } = await createKey(app, { tenant: "acme", user, roles: roles.split(" "), ...more });
      return { ...client(url, key), id };
    },
    async stop() {
      await listening.close();
      await app.close({ grace: 100 });
    },
  };
}

export function client(url: string, key?: string) {
  const raw = (path: string, init: RequestInit = {}) =>
    fetch(url + path, {
      ...init,
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...init.headers },
    });
  const send = async (method: string, path: string, body?: unknown, headers = {}) => {
    const response = await raw(path, { method, headers, body: JSON.stringify(body) });
    const isJson = response.headers.get("content-type") === "application/json";
    return {
      status: response.status,
      headers: response.headers,
      body: await response[isJson ? "json" : "text"](),
    };
  };
  return {
    key,
    raw,
    send,
    get: (path: string) => send("GET", path),
    post: (path: string, body?: unknown, headers = {}) => send("POST", path, body, headers),
    /** Starts a run, and gives it once it cannot move. */
    run: async (name: string, input?: unknown, more = {}) =>
      (await send("POST", "/v1/runs?wait=30", { name, input, ...more })).body,
    watch: async (path: string, headers = {}) => eventsOf(await raw(path, { headers })),
  };
}

/** Reads a stream with a parser that is not ours. */
export function eventsOf(response: Response) {
  const comments: string[] = [];
  const parser = new EventSourceParserStream({ onComment: (comment) => comments.push(comment) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(parser).getReader();
  /** The next events, up to the first that passes the test, or to the end. */
  const until = async (test = (_event) => false) => {
    const events = [];
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      events.push({ ...JSON.parse(next.value.data), id: next.value.id, event: next.value.event });
      if (test(events.at(-1))) break;
    }
    return events;
  };
  return { status: response.status, comments, until, all: () => until(), cancel: () => reader.cancel() };
}

/** Any HTTP handler on a free loopback port, such as a webhook's receiver. Gives its address. */
export async function startPeer(listener: RequestListener): Promise<string> {
  const peer = createHttpServer(listener).listen(0, "127.0.0.1");
  await once(peer, "listening");
  onTestFinished(() => {
    peer.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(peer.address() as AddressInfo).port}`;
}
