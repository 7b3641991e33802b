/** Conversations in the console. The models are scripted. */
import { agent, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { call, REFUND, reply, WITHDRAW } from "../conversation/desk.js";
import { gate } from "../support/apps.js";
import { button, flawsOf, link, PHONE, reads, side, withChromium } from "./pages.js";

const { serve } = withChromium();
const CHINESE_PHONE = { ...PHONE, locale: "zh-CN", colorScheme: "dark" };
const MARKUP = '<img data-planted src="x"> **bold** {{by}} $t(nav.ask)';

/** An agent that can refund once a manager agrees, and Ann on the Ask page. */
async function deskWith(steps, { refund: toolOptions = {}, agent: agentOptions = {}, page = {} } = {}) {
  const paid = [];
  const refund = tool({
    name: "refund",
    description: "Refunds an order.",
    input: z.object({ order: z.string(), amount: z.number() }),
    effect: "once",
    approval: { to: "managers" },
    run: ({ order }) => `receipt-${paid.push(order)}`,
    ...toolOptions,
  });
  const model = scriptedModel(steps);
  const runs = [agent({ name: "desk", model: "m", tools: [refund], ...agentOptions })];
  const desk = await serve({ runs, models: { m: model } });
  const [user, manager] = [
    await desk.as("ann", "requester"),
    await desk.as("max", "approver", { groups: ["managers"] }),
  ];
  const inbox = (options = {}) => desk.open(manager, "inbox", options);
  return { desk, user, manager, model, paid, inbox, ann: await desk.open(user, "ask", page) };
}

async function write(page, text) {
  await page.locator("textarea").fill(text);
  await page.locator("textarea").press("Enter");
}

const log = (page) => page.getByRole("log");
const isSound = async (page) => expect.soft(await flawsOf(page)).toEqual([]);

describe("a conversation", () => {
  it("goes on while an approval waits, shows the approver what was said, and gets the result late", async () => {
    const { ann, inbox, paid } = await deskWith([REFUND, reply("A manager has it."), "It is **refunded**."]);
    await write(ann, "Please refund A1.");
    await reads(log(ann), "Waiting for managers");
    await write(ann, `Any news? ${MARKUP}`);
    await reads(log(ann), "A manager has it.");
    await isSound(ann);

    const max = await inbox();
    await link(max, /Latest: Any news/).click();
    await reads(max.getByRole("article"), /Allow "refund"\?\s+Refunds an order\./);
    await reads(log(max), MARKUP);
    expect((await max.getByRole("article").innerText()).match(/\brefund\b(?! A1)/g)).toHaveLength(1);
    await isSound(max);
    await button(max, "Approve").click();

    await reads(log(ann), /A manager has it\.[\s\S]*About: Please refund A1\.[\s\S]*It is refunded\./);
    await reads(log(ann), MARKUP);
    expect((await log(ann).innerText()).match(/It is refunded/g)).toHaveLength(1);
    expect(await ann.locator("[data-planted]").count()).toBe(0);
    expect(paid).toEqual(["A1"]);
    await isSound(ann);
  });

  it("withdraws work on a change of mind, and tells the approver and the run's page why", async () => {
    const { desk, ann, inbox, paid } = await deskWith([REFUND, WITHDRAW, reply("It is off.", "done")]);
    await write(ann, "Please refund A1.");
    const max = await inbox(PHONE);
    await link(max, /Please refund A1/).click();
    await button(max, "Approve").waitFor();
    await isSound(max);
    await write(ann, "Never mind.");
    await reads(log(ann), /Withdrawn[\s\S]*Never mind\.[\s\S]*It is off\./);
    expect(await log(ann).innerText()).not.toMatch(/cancelled|Waiting/i);
    await isSound(ann);
    await reads(max.getByRole("main"), /has withdrawn[\s\S]*She has changed her mind\./);
    await isSound(max);

    const run = await link(ann, "Open run").first().getAttribute("href");
    const viewer = await desk.open(await desk.as("vi", "viewer"), run.slice(2));
    await reads(side(viewer), /A later message withdrew[\s\S]*She has changed her mind\./);
    await isSound(viewer);
    await viewer
      .getByRole("application")
      .getByRole("button", { name: /refund/ })
      .click();
    await reads(side(viewer), "Withdrawn by ann");
    await viewer.goto(desk.home + run);
    await link(viewer, "Open the later turn").click();
    await reads(viewer.getByRole("application"), "Withdraws earlier work");
    expect(paid).toEqual([]);
  });

  it.each([
    ["yes", {}, "Yes", /Yes\.[\s\S]*Finished\./, ["A1"]],
    ["no, in Chinese on a phone", CHINESE_PHONE, "否", /请确认[\s\S]*否。[\s\S]*Finished\./, []],
  ])("asks for a confirmation in plain words, and takes a %s", async (_, page, choice, after, expected) => {
    const confirm = ({ order, amount }) => `Refund $${amount} for order ${order}. ${MARKUP}`;
    const refund = { confirm, approval: false };
    const { ann, paid } = await deskWith([REFUND, "Finished.", "Finished."], { refund, page });
    await write(ann, "Please refund A1.");
    await button(ann, choice).waitFor();
    await reads(log(ann), `Refund $30 for order A1. ${MARKUP}`);
    await isSound(ann);
    await button(ann, choice).click();
    await reads(log(ann), after);
    expect(await button(ann, choice).count()).toBe(0);
    expect(paid).toEqual(expected);
  });

  it("takes a reply with a file as the answer to a question, even where requests are forms", async () => {
    const steps = [call("ask_requester", { question: "Which colour?" }), reply("Noted.")];
    const input = z.object({ item: z.string(), count: z.number() });
    const { ann, user, model } = await deskWith(steps, { agent: { questions: true, input } });
    await ann.getByLabel("item").fill("Kettle");
    await ann.getByLabel("count").fill("2");
    await button(ann, "Send").click();
    await ann.getByPlaceholder("Write your answer").waitFor();
    const file = { name: "swatch.txt", mimeType: "text/plain", buffer: Buffer.from("RAL 9005") };
    await ann.locator("input[type=file]").setInputFiles(file);
    await isSound(ann);
    await write(ann, "Black");
    await reads(log(ann), /Kettle[\s\S]*Which colour\?[\s\S]*Black[\s\S]*swatch\.txt[\s\S]*Noted\./);
    expect(model.calls[1].prompt).toMatch(/Black[\s\S]*swatch\.txt/);
    expect((await user.get("/v1/runs")).body.runs).toHaveLength(1);
  });

  it("keeps quick messages in order, with one answer, and whatever is typed meanwhile", async () => {
    const [slow, network] = [gate(), gate()];
    const { ann } = await deskWith(async ({ prompt }) => {
      if (!prompt.includes("It leaks.")) await slow.passed;
      return reply("Sorry about the kettle.");
    });
    await ann.route("**/v1/runs", (route) => network.passed.then(() => route.continue()), { times: 1 });
    await write(ann, "About my kettle.");
    await write(ann, "It leaks.");
    await ann.keyboard.type("And anoth");
    await reads(ann.getByRole("main"), "Sending: About my kettle. · It leaks.");
    network.open();
    await reads(log(ann), /^About my kettle\.\s+ann · [^\n]+\s+It leaks\.[\s\S]*Sorry about the kettle\./);
    slow.open();
    expect(await link(ann, "Open run").count()).toBe(1);
    await ann.keyboard.type("er thing");
    await isSound(ann);
    await link(ann, "New conversation").click();
    await expect.poll(() => ann.locator("textarea").inputValue()).toBe("");
    await isSound(ann);
    await link(ann, "Runs").click();
    await link(ann, "Ask").click();
    await link(ann, /^About my kettle/).click();
    await expect.poll(() => ann.locator("textarea").inputValue()).toBe("And another thing");
  });

  it("puts back what could not be sent, before what was typed since", async () => {
    const network = gate();
    const { ann } = await deskWith([]);
    await ann.route("**/v1/runs", (route) => network.passed.then(() => route.abort()));
    await write(ann, "One");
    await write(ann, "Two");
    await ann.keyboard.type("Thr");
    network.open();
    await reads(ann.getByRole("alert"), "could not be reached");
    expect(await ann.locator("textarea").inputValue()).toBe("One\nTwo\nThr");
  });

  it("opens at its latest messages, and loads the earlier ones", async () => {
    const { desk, user, ann } = await deskWith([]);
    const { id } = (await user.post("/v1/threads", {})).body;
    const thread = desk.app.thread(id, { tenant: "acme" });
    for (let n = 1; n <= 35; n++) await thread.post(`Note ${n}.`, { by: "max" });
    await ann.goto(`${desk.home}#/ask/${id}`);
    await reads(log(ann), /^Load more\s+Note 6\.[\s\S]*Note 35\./);
    await button(log(ann), "Load more").click();
    await reads(log(ann), /^Note 1\./);
    await thread.post("Note 36.", { by: "max" });
    await reads(log(ann), "Note 36.");
    expect(await ann.locator(".message").count()).toBe(36);
  });
});

describe("staff", () => {
  it("take over a conversation that an agent hands them, write in it, and hand it back", async () => {
    const steps = [
      call("hand_over", { reason: "She wants a person." }),
      reply("Someone will come."),
      reply("Welcome back."),
    ];
    const { ann, inbox, model } = await deskWith(steps, {
      agent: { handOver: { to: "managers" } },
      page: PHONE,
    });
    await write(ann, "Get me a person.");
    await reads(log(ann), /Someone will come\.[\s\S]*Our staff have been asked/);
    await write(ann, "Hello?");

    const max = await inbox();
    await link(max, /Conversation for staff/).click();
    await reads(max.getByRole("article"), /She wants a person\.[\s\S]*Get me a person\.[\s\S]*Hello\?/);
    await isSound(max);
    await button(max, "Take over").dblclick();
    await write(max, `Max here. ${MARKUP}`);
    await reads(log(ann), `Max here. ${MARKUP}`);
    await reads(
      log(ann),
      /Hello\?\s+ann · [^\n]+\s+Max here[\s\S]*max \(staff\)[\s\S]*max from our staff has/,
    );
    await write(ann, "Thank you, Max.");
    await reads(log(max), "Thank you, Max.");
    await isSound(ann);
    await isSound(max);
    expect(model.calls).toHaveLength(2);

    await button(max, "Hand back").click();
    await reads(max.getByRole("main"), /You handed the conversation back to desk\.[\s\S]*Nothing is waiting/);
    await write(ann, "One more thing.");
    await reads(log(ann), "Welcome back.");
    expect(await log(ann).innerText()).not.toContain("from our staff has");
  });

  it("step in from an approval, in Chinese on a phone", async () => {
    const { ann, inbox } = await deskWith([REFUND], { page: { locale: "zh-CN" } });
    await write(ann, "请给订单 A1 退款。");
    const max = await inbox(CHINESE_PHONE);
    await link(max, /请给订单/).tap();
    await reads(max.getByRole("article"), "允许执行“refund”吗？");
    await link(max, "查看对话").tap();
    await button(max, "接手").tap();
    await write(max, "请问是什么原因？");
    await reads(log(ann), /请问是什么原因？[\s\S]*工作人员 max 已接手/);
    await isSound(max);
    await isSound(ann);
  });
});
