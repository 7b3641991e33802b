/** A2A 1.0's JSON-RPC binding. The SDK reads and writes its messages, and the server's own code streams them. */
import { A2A_VERSION_HEADER } from "@a2a-js/sdk";
import { A2A_ERROR_CODE, A2AError, RequestMalformedError, toJsonRpcError } from "@a2a-js/sdk/errors";
import {
  type A2ARequestHandler,
  JsonRpcTransportHandler,
  ServerCallContext,
  validateVersion,
} from "@a2a-js/sdk/server";
import { readable } from "../auth/access.js";
import { refusalFor } from "../http/errors.js";
import type { Call } from "../http/route.js";
import { eventStream, type Frame } from "../http/sse.js";
import { agentFor } from "./a2a-agent.js";
import { beforeStream, offeredAs } from "./jobs.js";

type Rpc = Call<unknown, Record<string, unknown>>;

export async function serveA2a(call: Rpc): Promise<unknown> {
  const streams = new AbortController();
  const agent = agentFor(call, offeredAs(call, call.id), streams.signal);
  const context = new ServerCallContext({ requestedVersion: call.http.req.header(A2A_VERSION_HEADER) });
  try {
    validateVersion(context.requestedVersion, await agent.getAgentCard(), "JSONRPC");
    const reply = await dispatch(call, agent, context);
    if (!(Symbol.asyncIterator in reply)) return reply;
    // A stream's work begins with its first event. A fault there is still an ordinary response.
    const first = await beforeStream(call, () => reply.next());
    return eventStream(call, {
      async *frames(signal): AsyncGenerator<Frame> {
        signal.addEventListener("abort", () => streams.abort());
        yield { data: first.value };
        for await (const data of reply) yield { data };
      },
      recheck: (now) => readable(now, call.http.get("run") ?? ""),
      failure: ({ error: { message } }) => ({
        data: failed(call, { code: A2A_ERROR_CODE.INTERNAL_ERROR, message }),
      }),
    });
  } catch (error) {
    if (error instanceof A2AError) return failed(call, toJsonRpcError(error));
    // A2A leaves permissions, limits and outages to HTTP, where they keep their status and Retry-After.
    const { status, message } = refusalFor(error, call.http);
    if (![400, 404, 409].includes(status)) throw error;
    return failed(call, toJsonRpcError(new RequestMalformedError(message)));
  }
}

function failed({ body: { id = null } }: Rpc, error: object): object {
  return { jsonrpc: "2.0", id, error };
}

/** The SDK would send any error's own message as an "internal error". This throws the error instead. */
async function dispatch({ body }: Rpc, agent: A2ARequestHandler, context: ServerCallContext) {
  const thrown: unknown[] = [];
  const note = (error: unknown): never => {
    thrown.push(error);
    throw error;
  };
  const reply = await new JsonRpcTransportHandler({
    ...agent,
    sendMessage: (...args) => agent.sendMessage(...args).catch(note),
    getTask: (...args) => agent.getTask(...args).catch(note),
    listTasks: (...args) => agent.listTasks(...args).catch(note),
    cancelTask: (...args) => agent.cancelTask(...args).catch(note),
  }).handle(body, context);
  if (thrown.length > 0) throw thrown[0];
  return reply;
}
