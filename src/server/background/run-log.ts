import type { Level, Logger } from "pino";
import type { Event } from "../../core/events.js";
import type { RunState } from "../../core/state.js";

const LEVELS: Readonly<Partial<Record<Event["type"], Level>>> = {
  "run.started": "info",
  "run.blocked": "error",
  "signal.received": "info",
  "attempt.failed": "warn",
  "attempt.lost": "warn",
  "task.failed": "warn",
  "ask.opened": "info",
  "ask.escalated": "info",
  "ask.closed": "info",
};

/** One line an event. Inputs, outputs and messages may hold personal data, and stay in the journal. */
export function logEvents(log: Logger, run: RunState, events: readonly Event[]): void {
  const { id, tenant } = run.start;
  for (const event of events) {
    const path = "path" in event ? event.path : run.spec.root;
    const status = path === run.spec.root ? endingOf(event) : undefined;
    const level = LEVELS[event.type] ?? (status ? "info" : "debug");
    if (!log.isLevelEnabled(level)) continue;
    const code = "failure" in event ? event.failure?.code : undefined;
    const by = "by" in event ? event.by : undefined;
    const verdict = "verdict" in event ? event.verdict : undefined;
    log[level]({ tenant, run: id, path, status, code, verdict, by }, status ? "run.ended" : event.type);
  }
}

/** How the event ends its task, if it does. */
export function endingOf({ type }: Event): string | undefined {
  return /^task\.(done|failed|skipped|cancelled)$/.exec(type)?.[1];
}
