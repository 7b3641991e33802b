import { spawn } from "node:child_process";
import { once } from "node:events";
import { agent, flow, refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { createDesk } from "../../examples/after-sales/desk.js";
import { openShop, readRecords } from "../../examples/after-sales/sqlite-shop.js";
import { createServer, listen } from "../../src/server/index.js";
import { gate, untilAborted } from "../support/apps.js";
import { box, button, EVERYTHING, link, PHONE, reads, side, withChromium } from "./pages.js";
import { payments } from "./teams.js";

const { serve, visit, files } = withChromium();
const PAYMENT = { to: "Example Ltd", cents: 900 };

describe("a request in the console", () => {
  it("is submitted, watched on the graph, approved by someone else on a phone, and answered", async () => {
    const shop = openShop(":memory:", readRecords("examples/after-sales/shop.json"));
    const desk = await serve({ runs: [createDesk(shop).returns] });
    const bob = await desk.open(await desk.as("bob_sample", "requester", { scopes: ["*"] }), "ask");
    await bob.getByLabel("order_id").fill("#W2001");
    await bob.getByLabel("item_ids").fill("201");
    await bob.getByLabel("reason").fill("The mirror is cracked.");
    await bob.getByLabel("language").selectOption("en");
    await button(bob, "Send").click();
    await reads(bob.getByRole("article"), /someone else has to decide|Waiting for support-lead/);
    expect(await button(bob, "Approve").count()).toBe(0);

    await link(bob, "Open run").click();
    await box(bob, /^Done check_policy/).waitFor();
    await box(bob, /^Waiting open_return/).waitFor();
    await box(bob, /^Planned write_reply/).waitFor();
    await expect.poll(() => bob.locator(".react-flow__edge").count()).toBe(6);
    expect((await shop.order("#W2001")).status).toBe("delivered");

    const lead = await desk.open(
      await desk.as("dana", "approver", { groups: ["support-lead"] }),
      "inbox",
      PHONE,
    );
    await link(lead, /The mirror is cracked/).tap();
    await reads(lead.getByRole("article"), /order_id\s+#W2001[\s\S]*credit_card_2/);
    await button(lead, "Approve").tap();
    await reads(lead.getByRole("main"), /You approved[\s\S]*Nothing is waiting for you/);

    await box(bob, /^Done write_reply/).waitFor();
    await reads(side(bob), "We will refund $749.00 to credit_card_2");
    expect((await shop.order("#W2001")).status).toBe("return requested");
    await box(bob, /^Done open_return/).dblclick();
    await box(bob, /return_delivered_order_items/).click();
    await reads(side(bob), /Approved just now\s+Only viewers see/);
    await link(bob, "Open conversation").click();
    await reads(bob.getByRole("main"), "We will refund $749.00");
  });

  it("streams its answer as Markdown, takes feedback, and is followed up in the same thread", async () => {
    const rest = gate();
    const later = scriptedModel(["It left on Monday."]);
    async function* parts() {
      yield { type: "text-start", id: "a" };
      yield { type: "text-delta", id: "a", delta: "It is **on its way**, " };
      await rest.passed;
      yield* (await scriptedModel(["and due today."]).doStream({ prompt: [] })).stream;
    }
    const streams = [async () => ({ stream: ReadableStream.from(parts()) }), later.doStream];
    const model = { ...later, doStream: (options) => streams.shift()(options) };
    const desk = await serve({ runs: [agent({ name: "clerk", model: "m" })], models: { m: model } });
    const user = await desk.as("ann", "requester viewer");
    const page = await desk.open(user, "ask");
    await page.getByLabel("Your request").fill("Where is my kettle?");
    await page.keyboard.press("Enter");
    await reads(page.locator(".answer strong"), "on its way");
    expect(await page.getByRole("main").innerText()).toContain("Running");
    rest.open();
    await reads(page.locator(".answer"), /^It is on its way, and due today\./);

    await button(page, "Bad result").click();
    await page.getByLabel("Add a comment").fill("No tracking number.");
    await page.keyboard.press("Enter");
    await reads(page.locator(".answer"), "ann: No tracking number.");
    expect((await user.get("/v1/feedback")).body.feedback).toMatchObject([{ rating: "bad", agent: "clerk" }]);

    await page.getByLabel("Your request").fill("When did it leave?");
    await page.keyboard.press("Enter");
    await reads(page.getByRole("main"), /due today[\s\S]*It left on Monday/);
    expect(later.calls[0].prompt).toContain("Where is my kettle?");
  });

  it("starts one run when it is sent again after a lost reply", async () => {
    const desk = await serve({ runs: [tool({ name: "echo", effect: "read", run: (text) => text })] });
    const user = await desk.as("ann", "requester");
    const page = await desk.open(user, "ask");
    await page.route("**/v1/runs", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.getByLabel("Your request").fill("Only once");
    await button(page, "Send").click();
    await reads(page.getByRole("alert"), "could not be reached");
    await button(page, "Send").click();
    await reads(page.locator(".answer"), "Only once");
    expect((await user.get("/v1/runs")).body.runs).toHaveLength(1);
  });

  it("can be retried after it fails, and cancelled while it runs", async () => {
    let calls = 0;
    const run = (_, { signal }) =>
      calls++ === 0 ? Promise.reject(new Error("The line is down.")) : untilAborted(signal);
    const desk = await serve({
      runs: [
        flow({ name: "job" })
          .step("a", tool({ name: "call", effect: "read", retries: 0, run }))
          .returns("a"),
      ],
    });
    const user = await desk.as("ann", "requester");
    const page = await desk.open(
      user,
      `runs/${encodeURIComponent((await user.run("job", null, { id: "a/b?c=100% 单" })).id)}`,
    );
    await reads(page.getByRole("alert"), /^Something went wrong on our side\.\s*$/);
    await button(page, "Retry").click();
    await box(page, /^Running call/).waitFor();
    await button(page, "Cancel run").click();
    await button(page.getByRole("dialog"), "Cancel run").click();
    await box(page, /^Cancelled call/).waitFor();
  });

  it("catches up by itself after the server was away", async () => {
    const { runs } = payments();
    const desk = await serve({ runs });
    const user = await desk.as("ann", "requester");
    const { id, asks } = await user.run("pay", PAYMENT);
    const first = await listen(createServer(desk.app, { console: files() }), { port: 0 });
    const page = await visit(`${first.url}/#key=${user.key}`);
    const streaming = page.waitForResponse(/\/events/);
    await page.goto(`${first.url}/#/runs/${id}`);
    await streaming;
    await first.close();
    await reads(page.getByRole("main"), "Reconnecting");
    const { seq } = (await user.get(`/v1/runs/${id}/trace`)).body;
    await (await desk.as("dana", "approver")).post(`/v1/asks/${asks[0].id}/approve?wait=30`, {});

    const resumed = page.waitForRequest(/\/events/);
    const port = Number(new URL(first.url).port);
    onTestFinished((await listen(createServer(desk.app, { console: files() }), { port })).close);
    expect((await resumed).headers()["last-event-id"]).toBe(String(seq));
    await reads(side(page), "Payment 1 is made.");
    expect(await page.getByRole("main").innerText()).not.toContain("Reconnecting");
  });
});

it("lets a colleague read a conversation once it is shared", async () => {
  const desk = await serve({ runs: [tool({ name: "echo", effect: "read", run: (text) => text })] });
  const [ann, eli] = [await desk.as("ann", "requester"), await desk.as("eli", "requester")];
  const { id: thread } = (await ann.post("/v1/threads", {})).body;
  await ann.run("echo", "Our kettle order", { thread });
  const colleague = await desk.open(eli, `ask/${thread}`);
  await reads(colleague.getByRole("main"), "Nothing to show here");
  const owner = await desk.open(ann, `ask/${thread}`);
  await button(owner, "Share").click();
  await owner.getByLabel("Shared with").fill("eli");
  await button(owner, "Save").click();
  await button(owner, "Share 1").waitFor();
  await colleague.reload();
  await reads(colleague.locator(".answer"), "Our kettle order");
});

describe("the inbox", () => {
  async function waitingPayment() {
    const { runs, paid } = payments();
    const desk = await serve({ runs });
    const requester = await desk.as("ann", "requester");
    const { id, asks } = await requester.run("pay", PAYMENT);
    const page = await desk.open(await desk.as("dana", "approver"), `inbox/${asks[0].id}`);
    const outcome = async () => (await requester.get(`/v1/runs/${id}?wait=30`)).body;
    return { desk, page, paid, outcome, ask: asks[0] };
  }

  it("approves edited arguments, and keeps an edit that the server refuses", async () => {
    const { page, paid, outcome } = await waitingPayment();
    await button(page, "Edit").click();
    await page.getByLabel("to", { exact: true }).fill("Sample Ltd");
    await button(page, "JSON").last().click();
    const json = page.getByRole("textbox");
    await json.fill((await json.inputValue()).replace("900", "900000"));
    await button(page, "Approve as edited").click();
    await reads(page.getByRole("alert"), "cents");
    await button(page, "JSON").last().click();
    await page.getByLabel("cents").fill("450");
    await button(page, "Approve as edited").click();
    await reads(page.getByRole("main"), "You approved pay.");
    await outcome();
    expect(paid).toEqual([{ to: "Sample Ltd", cents: 450 }]);
  });

  it("edits by the tool's own schema, and offers no argument whose edit would be ignored", async () => {
    const refund = tool({
      name: "refund",
      input: z.object({
        customer: z.string(),
        memo: z.string(),
        via: z.enum(["card", "voucher"]),
        note: z.string().optional(),
      }),
      bind: { customer: "requester" },
      effect: "once",
      approval: true,
      run: (input) => input,
    });
    const desk = await serve({
      runs: [flow({ name: "job" }).step("a", refund, { input: "$input" }).returns("a")],
    });
    const ann = await desk.as("ann", "requester");
    const { id, asks } = await ann.run("job", { memo: "", via: "card" });
    expect((await ann.get(`/v1/asks/${asks[0].id}?edit=true`)).body).not.toHaveProperty("edit");
    const page = await desk.open(await desk.as("dana", "approver"), `inbox/${asks[0].id}`);
    await button(page, "Edit").click();
    await page.getByLabel("via").selectOption("voucher");
    await page.getByLabel("note").fill("Agreed by phone");
    await reads(page.getByRole("article"), "not editable: customer");
    expect(await page.getByLabel("customer").count()).toBe(0);
    await button(page, "Approve as edited").click();
    await reads(page.getByRole("main"), "You approved refund.");
    expect((await ann.get(`/v1/runs/${id}?wait=30`)).body.output).toEqual({
      customer: "ann",
      memo: "",
      via: "voucher",
      note: "Agreed by phone",
    });
  });

  it("words the engine's question and failure in Chinese, and keeps what others wrote", async () => {
    const run = () => Promise.reject(new Error("The line went dead."));
    const desk = await serve({ runs: [tool({ name: "wire", effect: "once", run })] });
    const { id } = await (await desk.as("ann", "requester")).run("wire", null);
    const page = await desk.open(await desk.as("dana", "admin", EVERYTHING), `runs/${id}`, {
      ...PHONE,
      locale: "zh-CN",
    });
    await reads(page.getByRole("article"), /无法确定“wire”是否已经生效。.*The line went dead\. 如已生效/);
    const top = async (part) => (await part.boundingBox()).y;
    expect(await top(page.getByRole("article"))).toBeLessThan(await top(page.getByRole("application")));
    await button(page, "驳回").click();
    await page.keyboard.type("Not now");
    await button(page, "驳回").click();
    await reads(page.getByRole("alert"), "dana 已驳回：Not now");
  });

  it("rejects with a reason, which the requester cannot read or get past, and a reopened ask shows", async () => {
    const { runs, paid } = payments();
    const desk = await serve({ runs });
    const ann = await desk.as("ann", "requester");
    const { id, asks } = await ann.run(runs[0].name, PAYMENT);
    const dana = await desk.open(await desk.as("dana", "approver", EVERYTHING), `inbox/${asks[0].id}`);
    await button(dana, "Reject").click();
    await dana.keyboard.type("Not our supplier.");
    await button(dana, "Reject").click();
    await reads(dana.getByRole("main"), "You rejected pay.");

    const customer = await desk.open(ann, `runs/${id}`, { locale: "zh-CN" });
    await reads(customer.getByRole("alert"), /^经人工审核，未予通过。\s*$/);
    expect(await button(customer, /重试/).count()).toBe(0);

    const admin = await desk.open(await desk.as("root", "admin", EVERYTHING), `runs/${id}`);
    await button(admin, "Retry").click();
    await reads(admin.getByRole("article"), /Rejected before\s+Rejected by dana · .*\s+Not our supplier\./);
    await link(dana, /Rejected before/).waitFor();
    expect(paid).toEqual([]);
  });

  it("says so when a colleague has decided first", async () => {
    const { desk, page, ask } = await waitingPayment();
    await button(page, "Approve").waitFor();
    await (await desk.as("eli", "approver")).post(`/v1/asks/${ask.id}/approve`, {});
    await reads(page.getByRole("main"), /This has been settled[\s\S]*eli/);
  });

  it("settles a stuck team with a result", async () => {
    const members = [
      tool({ name: "carrier", effect: "read", run: () => refuse("down", "The carrier is down.") }),
    ];
    const model = scriptedModel(() => ({ json: { tasks: [{ task_id: "t1", assignee: "carrier" }] } }));
    const stuck = team({ name: "stuck", output: z.string(), lead: { model: "m" }, members });
    const desk = await serve({ runs: [stuck], models: { m: model } });
    const { id } = await (await desk.as("ann", "requester")).run("stuck", "Where is it?");
    const page = await desk.open(await desk.as("dana", "approver"), `runs/${id}`);
    await reads(page.getByRole("article"), "The carrier is down.");
    await button(page, "Guide or settle it").click();
    await page.getByLabel("result").fill("We will call you.");
    await button(page, "Send").click();
    await reads(page.locator(".answer"), "We will call you.");
  });

  it("sends the browser's time zone with a request", async () => {
    const m = scriptedModel([({ prompt }) => prompt.split("\n").at(-1)]);
    const desk = await serve({ runs: [agent({ name: "clerk", model: "m" })], models: { m } });
    const page = await desk.open(await desk.as("ann", "requester"), "ask", { timezoneId: "Asia/Tokyo" });
    await page.getByLabel("Your request").fill("What day is it?");
    await button(page, "Send").click();
    await reads(page.locator(".answer"), /Asia\/Tokyo time/);
  });
});

describe("signing in", () => {
  it("works under a path prefix, hides the key, and ends when the key is revoked", async () => {
    const desk = await serve({}, { basePath: "/teams/desk" });
    const [user, admin] = [await desk.as("ann", "viewer"), await desk.as("root", "admin", EVERYTHING)];
    const page = await visit(desk.home);
    await page.getByLabel("Your key").fill("cvk_密钥");
    await button(page, "Sign in").click();
    await reads(page.getByRole("alert"), "That key is not valid");
    await page.goto(`${desk.home}#key=${user.key}`);
    await link(page, "Runs").click();
    await page.reload();
    await reads(page.getByRole("main"), "No runs yet");
    await page.goBack();
    expect(page.url()).toBe(`${desk.home}#/`);
    await admin.send("DELETE", `/v1/keys/${user.id}`);
    await reads(page.getByRole("alert"), "That key is not valid");
  });

  it("ends in every tab with the same key on signing out, and in no other", async () => {
    const desk = await serve({});
    const [ann, eli] = [await desk.as("ann", "viewer"), await desk.as("eli", "viewer")];
    const first = await desk.open(ann, "runs");
    const [second, other] = [await first.context().newPage(), await first.context().newPage()];
    for (const [page, { key }] of [
      [second, ann],
      [other, eli],
    ]) {
      await page.goto(`${desk.home}#key=${key}`);
      await page.getByRole("navigation").waitFor();
    }
    await first.keyboard.press("?");
    await button(first, "Sign out").click();
    await second.getByLabel("Your key").waitFor();
    await link(other, "Runs").click();
    await reads(other.getByRole("main"), "No runs yet");
  });

  it("needs only the link that the example desk prints", async () => {
    const args = ["--import", "tsx", "console/desk.ts", "--port", "0", "--files", files()];
    const child = spawn(process.execPath, args, {
      env: { ...process.env, CONVOKE_MODEL: "" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    onTestFinished(async () => {
      child.kill();
      await exited;
    });
    const [printed] = await Promise.race([once(child.stdout, "data"), exited]);
    const page = await visit(/http:\S+/.exec(String(printed))[0]);
    await link(page, "Runs").click();
    await reads(page.getByRole("table"), /mirror is cracked[\s\S]*Waiting[\s\S]*kettle leaks/);
  });
});
