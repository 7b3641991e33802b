import { isCancel, select, text } from "@clack/prompts";
import { ConvokeError } from "../core/errors.js";
import type { Ask } from "../views/types.js";
import { fields } from "./format.js";
import { jsonText, say } from "./output.js";
import { askFacts, askHeading, choicesOf } from "./report.js";
import { deciderOf, type Session } from "./session.js";
import { jsonOrText } from "./values.js";

type Result = "decided" | "later" | "quit";

/** Puts each ask to the person at the terminal, and gives those that they left undecided. */
export async function askOnTheSpot(session: Session, asks: readonly Ask[]): Promise<Ask[]> {
  const left: Ask[] = [];
  for (const [index, ask] of asks.entries()) {
    say(`\n${askHeading(ask)}\n${fields(askFacts(ask), "  ")}`);
    const result = await untilValid(session, ask);
    session.stopping.throwIfAborted();
    if (result === "quit") return [...left, ...asks.slice(index)];
    if (result === "later") left.push(ask);
  }
  return left;
}

async function untilValid(session: Session, ask: Ask): Promise<Result> {
  for (;;) {
    try {
      return await decide(session, ask);
    } catch (error) {
      if (!(error instanceof ConvokeError) || session.stopping.aborted) throw error;
      say(error.message);
      // Someone else has decided the ask, or it has expired.
      if (error.code === "conflict") return "decided";
    }
  }
}

async function decide({ app, flags, stopping }: Session, ask: Ask): Promise<Result> {
  const terminal = { output: process.stderr, signal: stopping };
  const choices = Object.entries({ ...choicesOf(ask), later: "Decide later" });
  const choice = await select({
    ...terminal,
    message: "Your decision",
    options: choices.map(([value, label]) => ({ value, label })),
    // An Enter that was typed while the run was busy must not approve a payment.
    initialValue: "later",
  });
  if (isCancel(choice)) return "quit";
  if (choice === "later") return "later";
  const decider = deciderOf(flags);
  if (choice === "approve") return app.approve(ask.id, decider).then(() => "decided");
  const typed = await text({
    ...terminal,
    message: choice === "reject" ? "Why?" : choice === "edit" ? "Edit the JSON" : "Your answer",
    initialValue: choice === "edit" ? jsonText(ask.input ?? null) : undefined,
    validate: (value) => (value?.trim() ? undefined : "Type something, or press Esc to leave it for later."),
  });
  if (isCancel(typed)) return "quit";
  const value = async () => (ask.kind === "question" ? typed : jsonOrText(typed, "The value"));
  if (choice === "reject") await app.reject(ask.id, { ...decider, reason: typed });
  else if (choice === "edit") await app.approve(ask.id, { ...decider, input: await value() });
  else await app.answer(ask.id, { ...decider, value: await value() });
  return "decided";
}
