import type { Ask } from "../api/types.js";

export type Move = "approve" | "edit" | "answer" | "reject";

/** What can be done with each kind of ask. The first is the one that is offered most plainly. */
const MOVES: Readonly<Record<Ask["kind"], readonly Move[]>> = {
  approval: ["approve", "edit", "reject"],
  "plan-review": ["approve", "edit", "reject"],
  "write-conflict": ["approve", "reject"],
  question: ["answer", "reject"],
  escalation: ["approve", "answer", "reject"],
  "outcome-unknown": ["answer", "approve", "reject"],
  budget: ["approve", "answer", "reject"],
  doubt: ["approve", "answer", "reject"],
  routing: ["answer", "reject"],
  deadlock: ["answer", "reject"],
  confirm: ["approve", "reject"],
  takeover: [],
};

export function movesOf({ kind, schema }: Ask): Move[] {
  return MOVES[kind].filter((move) => move !== "answer" || schema !== undefined);
}
