import assert from "node:assert/strict";
import { open } from "convoke";
import { scriptedModel } from "convoke/testing";
import { desk } from "./convoke.config.js";

const plan = { tasks: [{ task_id: "t1", assignee: "find_order", input: { orderId: "A-17" } }] };
const smart = scriptedModel([{ json: plan }, "Your order came to $49."]);
const app = await open({ models: { smart }, runs: [desk], store: ":memory:" });
const outcome = await (await app.start(desk, "What did order A-17 cost?")).outcome();
assert.equal(outcome.output, "Your order came to $49.");
smart.assertDone();
await app.close();
