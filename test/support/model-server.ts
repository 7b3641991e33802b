import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";

export interface SeenRequest {
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  /** Parsed JSON, in whatever shape the client sent. */
  readonly body: ReturnType<typeof JSON.parse>;
}

/** A chat completion, streamed if the request asks for that. */
export interface Completion {
  readonly text?: string;
  readonly json?: unknown;
  readonly reasoning?: string;
  /** A string `input` is sent as it is. */
  readonly calls?: readonly { name: string; input?: unknown; id?: string }[];
  /** Null sends no finish reason. */
  readonly finish?: string | null;
  /** In OpenAI's words. Null sends none; the default is 10 tokens in and 5 out. */
  readonly usage?: object | null;
  /** Answers with one JSON body even if a stream was asked for. */
  readonly plain?: boolean;
}

/** Any response. A `body` that is not a string is sent as JSON. */
export interface RawReply {
  readonly status: number;
  readonly body: unknown;
  readonly headers?: Record<string, string>;
}

/** Server-sent events in any provider's words, after which the stream ends, hangs or is cut. */
export interface EventsReply {
  readonly events: readonly unknown[];
  readonly after?: "hang" | "drop";
}

export type ServerReply = string | Completion | RawReply | EventsReply;
export type Handler = (request: SeenRequest, index: number) => ServerReply | Promise<ServerReply>;

/** An OpenAI-compatible server on a free loopback port. */
export async function startModelServer(handler: Handler) {
  const requests: SeenRequest[] = [];
  const server = createServer(async (incoming, response) => {
    try {
      const request = { path: incoming.url ?? "", headers: incoming.headers, body: await json(incoming) };
      send(await handler(request, requests.push(request) - 1), request, response);
    } catch (error) {
      sendRaw({ status: 400, body: { error: { message: `The test's handler threw: ${error}` } } }, response);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  return {
    baseURL: `http://127.0.0.1:${typeof address === "object" ? address?.port : ""}/v1`,
    requests,
    async close() {
      if (!server.listening) return;
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

/** One chunk of a streamed chat completion. */
export function chunk(delta: object, finish: string | null = null) {
  return { choices: [{ index: 0, delta, finish_reason: finish }] };
}

function send(reply: ServerReply, request: SeenRequest, response: ServerResponse): void {
  if (typeof reply === "string") send({ text: reply }, request, response);
  else if ("status" in reply) sendRaw(reply, response);
  else if ("events" in reply) sendEvents(reply, response);
  else send(complete(reply, request), request, response);
}

function sendRaw({ status, body, headers }: RawReply, response: ServerResponse): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(asText(body));
}

function sendEvents({ events, after }: EventsReply, response: ServerResponse): void {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(events.map((event) => `data: ${asText(event)}\n\n`).join(""), () => {
    if (after === "drop") response.socket?.end();
    else if (after !== "hang") response.end();
  });
}

function complete(reply: Completion, { body }: SeenRequest): RawReply | EventsReply {
  const { reasoning, usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } } = reply;
  const content = reply.json === undefined ? (reply.text ?? "") : JSON.stringify(reply.json);
  const calls = reply.calls?.map(({ name, input = {}, id }, index) => ({
    index,
    id: id ?? `call_${index}`,
    type: "function",
    function: { name, arguments: asText(input) },
  }));
  const { finish = calls ? "tool_calls" : "stop" } = reply;
  if (reply.plain || !body.stream) {
    const message = { role: "assistant", content, reasoning_content: reasoning, tool_calls: calls };
    return {
      status: 200,
      body: { model: body.model, choices: [{ index: 0, message, finish_reason: finish }], usage },
    };
  }
  const chunks = [
    chunk({ role: "assistant", reasoning_content: reasoning }),
    ...(content.match(/.{1,5}/gsu) ?? []).map((piece) => chunk({ content: piece })),
    chunk({ tool_calls: calls }, finish),
    { choices: [], usage },
  ];
  return { events: [...chunks.map((part) => ({ model: body.model, ...part })), "[DONE]"] };
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
