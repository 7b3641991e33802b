import { millisecondsOf } from "../../define/options.js";
import type { ApiError } from "../api.js";
import { refusalFor } from "./errors.js";
import type { Call } from "./route.js";

export interface Frame {
  readonly event?: string;
  readonly id?: number;
  /** Sent as JSON, which holds no line break. */
  readonly data: unknown;
  /** The data is one line of text, to be sent as it is. */
  readonly bare?: true;
}

export interface Source {
  /** Must end, or throw, when the signal aborts. */
  frames(signal: AbortSignal): AsyncGenerator<Frame>;
  /** Throws if the caller, as their key now stands, may no longer have the stream. */
  recheck(call: Call): Promise<unknown>;
  /** The last frame of a stream that has failed, where a protocol has its own. */
  failure?(error: ApiError): Frame;
}

const HEADERS = { "content-type": "text/event-stream", "x-accel-buffering": "no" };

/** Server-sent events. The next frame is made only once the last was taken, so a slow reader queues nothing. */
export function eventStream(call: Call, source: Source): Response {
  const { hub, caller, http } = call;
  const request = http.req.raw;
  // Nobody would read or cancel the body.
  if (request.method === "HEAD") return http.body(null, 200, HEADERS);
  const { signal, release } = hub.holds.take(caller.tenant, request);
  if (signal.aborted) return http.body("", 200, HEADERS);
  const frames = source.frames(signal);
  let cancelled = false;
  let send: (text: string) => void;
  const fail = (error: unknown): void => {
    if (signal.aborted) return;
    const { status, body } = refusalFor(error, http);
    if (status >= 500) hub.log.error({ err: error, run: http.get("run") }, "stream failed");
    send(textOf(source.failure?.(body) ?? { event: "error", data: { type: "error", ...body } }));
    release();
  };
  const stream = new ReadableStream<Uint8Array>({
    start(controller) {
      send = (text) => {
        if (!signal.aborted) controller.enqueue(Buffer.from(text));
      };
      const heartbeat = setInterval(
        () => {
          if (Number(controller.desiredSize) > 0) send(":\n\n");
          const recheck = async () => source.recheck({ ...call, caller: await hub.authenticate(request) });
          recheck().catch(fail);
        },
        millisecondsOf(hub.config.heartbeat ?? "15s"),
      );
      signal.addEventListener("abort", () => {
        clearInterval(heartbeat);
        frames.return(undefined).catch(fail);
        if (!cancelled) controller.close();
      });
      send(":\n\n");
    },
    pull: () => frames.next().then(({ done, value }) => (done ? release() : send(textOf(value))), fail),
    cancel() {
      cancelled = true;
      release();
    },
  });
  return http.body(stream, 200, HEADERS);
}

function textOf({ event, id, data, bare }: Frame): string {
  return `${event ? `event: ${event}\n` : ""}${id === undefined ? "" : `id: ${id}\n`}data: ${bare ? data : JSON.stringify(data)}\n\n`;
}
