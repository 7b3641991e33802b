import { team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { button, link, reads, withChromium } from "../console/pages.js";

const { serve } = withChromium();

it("lets an admin accept, drop and reset what a viewer can only read, and compares prompts", async () => {
  const lead = scriptedModel(({ messages: [{ text }] }) => {
    const tools = /ancel|取消/.test(text) ? ["find_order", "cancel_order"] : ["find_order"];
    const tasks = tools.map((assignee, at) => ({
      task_id: `t${at}`,
      assignee,
      input: { request: "$input" },
      depends_on: at === 0 ? [] : ["t0"],
    }));
    return {
      json: { tasks, returns: tasks.at(-1).task_id },
      usage: { inputTokens: 800, outputTokens: 90 },
    };
  });
  const members = [
    tool({ name: "find_order", effect: "read", run: () => "found" }),
    tool({ name: "cancel_order", effect: "idempotent", run: () => "cancelled" }),
  ];
  const desk = await serve({
    models: { lead },
    runs: [team({ name: "desk", lead: { model: "lead" }, members })],
  });
  const admin = await desk.as("root", "admin");
  for (const text of ["Cancel W1", "cancel w1", "请取消订单W3", "Where is W4?", "Where is W5?"])
    await admin.run("desk", text);

  const viewer = await desk.open(await desk.as("vi", "viewer"), "learning", { locale: "zh-CN" });
  await reads(viewer.getByRole("main"), /待接受[\s\S]*2,670[\s\S]*find_order → cancel_order/);
  expect(await viewer.getByRole("main").getByRole("button").count()).toBe(0);

  const page = await desk.open(admin, "learning");
  const main = page.getByRole("main");
  await reads(main, /Proposed[\s\S]*Cancel W1\s+Planned 2 times/);
  await admin.run("desk", "I want to cancel W6");
  await button(page, "Accept").first().click();
  await reads(main, /Accepted by root[\s\S]*I want to cancel W6\s+Planned once\n/);
  await button(page, "Drop").first().click();
  await expect.poll(() => page.getByRole("article").count()).toBe(1);
  await button(page, "Reset").click();
  await button(page, "Forget").click();
  await reads(main, "No member has a record yet.");
  await link(page, "Overview").click();
  await reads(main, /Prompt versions[\s\S]*desk [0-9a-f]{8}\s+6\s+800\s+90/);
}, 180_000);
