import { describe, expect, test } from "vitest";
import { isWhole, replyTo } from "../../bench/peers/tickets/stand-in.mjs";

const team = {
  members: [{ name: "clerk", instructions: "Be a clerk." }],
  alone: { instructions: "Do it all." },
};
const cancel = { name: "cancel", input: { order_id: "#W0000001" } };
const lookUp = { name: "get_account", input: {}, member: "clerk", stage: 0, ids: ["W0000001"] };
const write = { ...cancel, member: "clerk", stage: 2, receipt: "Cancelled #W0000001." };
const script = { ticket: { text: "Cancel my lamp." }, members: ["clerk"], steps: [lookUp, write] };

const said = (content) => ({ role: "user", content });
const called = {
  role: "assistant",
  tool_calls: [{ function: { name: "cancel", arguments: JSON.stringify(cancel.input) } }],
};
const ticket = [said("Be a clerk."), said("Cancel my lamp.")];
const account = said('{"orders":["#W0000001"]}');
const ask = (messages, steps = script.steps) => replyTo({ messages }, { ...script, steps }, team, {});

describe("the benchmark's scripted model", () => {
  test("looks up what it has not been shown, then writes, then answers", () => {
    expect(ask(ticket).calls).toEqual([{ name: "get_account", input: {} }]);
    expect(ask([...ticket, account]).calls).toEqual([cancel]);
    expect(ask([...ticket, account, called, said(write.receipt)]).text).toBe(write.receipt);
  });

  test("uses no id that it has not been shown", () => {
    expect(() => ask(ticket, [write])).toThrow("would need W0000001");
  });

  test("refuses a system that withholds the ticket, or a write's result", () => {
    expect(() => ask([said("Be a clerk."), account])).toThrow("not shown the ticket");
    expect(() => ask([...ticket, account, called, said("Error")])).toThrow("called cancel");
  });

  test("takes an answer only if it tells of every write", () => {
    expect([write.receipt, "Done.", undefined].map((answer) => isWhole(answer, script))).toEqual([
      true,
      false,
      false,
    ]);
  });
});
