import { type Evidence, wasRuledOut } from "./invariants.js";
import { withdrawals } from "./thread-invariants.js";
import { ONCE_TOOLS } from "./workload.js";

/** Counts what schedules went through, to show that the invariants were put to the test. */
export class Tally {
  readonly counts: Record<string, number> = {};

  add(evidence: Evidence): void {
    const count = (what: string, times = 1): void => {
      this.counts[what] = (this.counts[what] ?? 0) + times;
    };
    for (const [fault, times] of Object.entries(evidence.faults)) count(`fault: ${fault}`, times);
    for (const { kind, reply } of evidence.requests) count(`request: ${kind} ${reply}`);
    for (const call of evidence.calls.filter(({ tool, receipt }) => receipt && ONCE_TOOLS.has(tool)))
      count(wasRuledOut(call, evidence) ? "payment: landed after a person ruled it out" : "payment: made");
    for (const { whole, calls, late } of withdrawals(evidence)) {
      count("withdrawn: turn", whole.size);
      count("withdrawn: call", whole.size > 0 ? 0 : calls.length);
      count("withdrawn: too late", late.length);
    }
    count("message: reply", evidence.thread.filter(({ from, ask }) => from === "requester" && ask).length);
    for (const { listed, events } of evidence.runs.values()) {
      count(`run: ${listed.status}`);
      for (const event of events) {
        if (event.refusedEdit) count("ask: refused edit");
        else if (event.type === "ask.closed" && event.value?.cents) count("event: edit");
        else if (event.type === "turn.stopped") count(`turn: ${event.why}`);
        else if (event.type === "hold.lifted")
          count(event.unread ? "hold: left to a person" : "hold: lifted");
        else if (event.type === "task.done" && event.path.endsWith(".withdraw"))
          count("withdrawn: by a lead");
        else if (event.type === "ask.opened") count(`ask: ${event.kind}`);
        else if (event.type === "task.done" && event.replayOf) count("payment: replayed");
        else if (event.type === "task.created" && event.path.endsWith("/plan-2")) count("event: replan");
        else if (event.type === "attempt.failed") count(`failure: ${event.failure.code}`);
        else count(`event: ${event.type}`);
      }
    }
  }
}
