import { ConvokeError, messageOf } from "../core/errors.js";
import { MAX_JSON_BYTES } from "../core/json.js";
import { parseJson } from "../core/outside-json.js";
import * as is from "../define/options.js";
import type { Duration, Runnable } from "../define/runnable.js";
import { sizeLimit } from "../http/body.js";
import { faultsIn, Message } from "../remote/protocol.js";
import { isSigned, newSecret } from "../remote/signature.js";
import { checkCall } from "../runtime/app/options.js";
import { Refusal, refusalFor } from "../server/http/errors.js";
import { listen } from "../server/http/listen.js";
import { MessageHandler } from "./handler.js";
import { join, type Membership } from "./membership.js";
import { checkWorkerOptions, type WorkerOptions } from "./options.js";
import { openExecutor } from "./perform.js";

export interface Worker {
  fetch(request: Request): Promise<Response>;
  /** Joins the options' `hub`, if they have one. Call it once `url` leads to `fetch`. */
  register(url: string): Promise<void>;
  /** Takes no more work, gives the work in hand `grace` (30 s) to finish, and leaves the hub. */
  close(options?: { grace?: Duration }): Promise<void>;
}

export interface ServedWorker extends Pick<Worker, "close"> {
  readonly url: string;
}

/** Serves any runnable as a remote agent, on a port of its own. */
export async function serveWorker(runnable: Runnable, options: WorkerOptions): Promise<ServedWorker> {
  const worker = await createWorker(runnable, options);
  const listening = await listen(worker, { host: options.host, port: options.port ?? 0 });
  const url = options.url ?? listening.url;
  await worker.register(url).catch(async (error: unknown) => {
    await listening.close();
    throw error;
  });
  // The port stays open while it drains, for cancels.
  return { url, close: (how) => worker.close(how).then(listening.close) };
}

/** The same as a `fetch` handler, for a server that you already have. */
export async function createWorker(given: Runnable, options: WorkerOptions): Promise<Worker> {
  is.checkOptions("The worker", { runnable: given }, { runnable: is.required(is.runnable) });
  const where = `worker "${given.name}"`;
  checkWorkerOptions(where, options);
  const { hub, key = "", secret = newSecret() } = options;
  const executor = await openExecutor(given, options);
  const { report } = executor;
  const handler = new MessageHandler(executor, options);
  let membership: Membership | undefined;
  let closing: Promise<void> | undefined;
  const close = async (grace: Duration): Promise<void> => {
    await Promise.all([membership?.drain(), handler.drain(is.millisecondsOf(grace))]);
    await membership?.leave();
    await executor.close();
  };
  return {
    async fetch(request) {
      try {
        return Response.json(await handler.answer(await messageIn(request, secret)));
      } catch (error) {
        if (!(error instanceof Refusal || error instanceof ConvokeError)) report(error);
        return refusalFor(error).toResponse();
      }
    },
    async register(url) {
      if (hub) membership ??= await join(given, { ...options, hub, key, url, secret }, report);
    },
    async close({ grace = "30s" } = {}) {
      checkCall("close", { grace });
      closing ??= close(grace);
      return closing;
    },
  };
}

async function messageIn(request: Request, secret: string): Promise<Message> {
  const body = await new Response(request.body?.pipeThrough(sizeLimit(MAX_JSON_BYTES, "The message"))).text();
  if (!isSigned(secret, request.headers, body, Date.now())) {
    throw new Refusal("unauthenticated", "The signature is missing, wrong or over five minutes old.");
  }
  let json: unknown;
  try {
    json = parseJson(body);
  } catch (error) {
    throw new Refusal("malformed", `The message is not JSON: ${messageOf(error)}`);
  }
  const message = Message.safeParse(json);
  if (message.success) return message.data;
  throw new Refusal("bad-input", `The message is not valid: ${faultsIn(message.error)}`);
}
