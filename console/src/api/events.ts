import { createParser } from "eventsource-parser";
import { isPassing, request } from "./client.js";
import type { RunEvent, Update } from "./types.js";
import { path } from "./urls.js";

export interface Follower {
  readonly signal: AbortSignal;
  /** The last event already known. */
  readonly after: number;
  onUpdate(update: Update): void;
  onConnection(connected: boolean): void;
}

/**
 * Follows a run until it ends or the signal aborts. EventSource cannot send a bearer token, so this
 * does its work: a stream that is cut off is opened again, from the last event seen.
 */
export async function follow(id: string, { signal, after, onUpdate, onConnection }: Follower): Promise<void> {
  let lastId = String(after);
  let ended = false;
  for (let failures = 0; !signal.aborted; failures++) {
    const parser = createParser({
      onEvent({ id: eventId, data }) {
        const event: RunEvent = JSON.parse(data);
        if (event.type === "error") return;
        lastId = eventId ?? lastId;
        failures = 0;
        ended = event.type === "outcome" && !["waiting", "blocked"].includes(event.outcome.status);
        onUpdate(event);
      },
    });
    try {
      const headers = { "last-event-id": lastId };
      const { body } = await request(path`runs/${id}/events?follow=true`, { headers, signal });
      onConnection(true);
      await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: parser.feed }));
    } catch (error) {
      if (!isPassing(error)) throw error;
    }
    if (ended || signal.aborted) return;
    onConnection(false);
    await new Promise((resolve) => setTimeout(resolve, Math.min(500 * 2 ** failures, 5000)));
  }
}
