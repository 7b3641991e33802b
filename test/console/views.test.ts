import { flow, refuse, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { startPeer } from "../support/server.js";
import { box, button, EVERYTHING, flawsOf, link, PHONE, reads, side, withChromium } from "./pages.js";
import { parcelDesk, payments, riskReview } from "./teams.js";

const { serve } = withChromium();

/** A replanned run, a reviewed one, and one that waits. */
async function busyDesk() {
  const { runs, models } = parcelDesk();
  const desk = await serve({ models, runs: [...runs, ...riskReview().runs, ...payments().runs] });
  const admin = await desk.as("root", "admin", EVERYTHING);
  const { id: thread } = (await admin.post("/v1/threads", {})).body;
  await admin.run("parcels", "Where is my order A-17?", { id: "parcel", thread });
  await admin.run("review", "Rate the contract.", { id: "review", thread });
  const { asks } = await admin.run("pay", { to: "Example Ltd", cents: 900 }, { id: "pay", thread });
  return { ...desk, admin, thread, ask: asks[0].id };
}

describe("the run view", () => {
  it("shows a replan as changes, a model call's prompt and manifest, and the run as it once stood", async () => {
    const desk = await busyDesk();
    const page = await desk.open(desk.admin, "runs/parcel");
    for (const name of [/orders.*Kept/, /Failed carrier.*Dropped/, /notice.*Dropped/, /warehouse.*New/]) {
      await box(page, name).waitFor();
    }
    await reads(
      page.getByRole("main"),
      /4,500 in, 600 out[\s\S]*Replanned: The carrier has no record of T-9/,
    );
    await box(page, /advisor/).click();
    await reads(
      side(page),
      /1,800 in, 240 out[\s\S]*\$0\.009[\s\S]*What the model was shown[\s\S]*Apply the policy\./,
    );
    await page.keyboard.press("Escape");
    await reads(side(page), /was lost[\s\S]*Sources\s+.*\s*orders/);

    const { commits } = (await desk.admin.get("/v1/runs/parcel/history")).body;
    const failure = commits.findIndex(({ events }) => events.some(({ type }) => type === "task.failed"));
    await page.getByRole("slider").fill(String(failure - 1));
    await box(page, /^Running carrier/).waitFor();
    expect(await box(page, /warehouse/).count()).toBe(0);
    await button(page, "Back to now").click();
    await box(page, /^Done warehouse/).waitFor();
  });

  it("shows what is missing, what is doubted, and a panel's exchange with its dissent", async () => {
    const desk = await busyDesk();
    const page = await desk.open(desk.admin, "runs/review");
    await reads(
      side(page),
      /Missing from[\s\S]*registry is closed[\s\S]*Page 3 is blurred\. \(40%\)[\s\S]*Not everyone agreed\s+finance/,
    );
    await box(page, /board/).click();
    await reads(
      side(page),
      /Round 1\s+legal[\s\S]*finance\s+Dissents[\s\S]*The sums are small[\s\S]*security/,
    );
  });

  it("lists the writes of a run that waits, marks one that was not made again, and keeps results for viewers", async () => {
    const book = tool({
      name: "book",
      effect: "once",
      dedupe: () => "seat-1",
      run: () => "Seat 1 is booked.",
    });
    const pay = tool({ name: "pay", effect: "once", approval: true, run: () => "Paid." });
    const desk = await serve({
      runs: [
        book,
        flow({ name: "trip" })
          .step("a", book)
          .step("b", pay, { needs: ["a"] })
          .returns("b"),
      ],
    });
    const ann = await desk.as("ann", "requester");
    await ann.run("book");
    const route = `runs/${(await ann.run("trip")).id}`;
    const viewer = await desk.open(await desk.as("vi", "viewer"), route);
    await reads(side(viewer), /Changes that were made\s+book \(not made by this run\) Seat 1 is booked\./);
    const customer = await desk.open(ann, route);
    await reads(side(customer), /Changes that were made\s+book \(not made by this run\)/);
    expect(await customer.getByRole("main").innerText()).not.toContain("Seat 1");
  });

  it("shows how a request was routed, and takes a correction", async () => {
    const members = ["billing", "shipping"].map((name) =>
      tool({ name, description: name, effect: "read", run: () => "ok" }),
    );
    const desk = await serve({
      runs: [router({ name: "front", members, rules: [{ to: "billing", keywords: ["invoice"] }] })],
    });
    const user = await desk.as("ann", "requester approver");
    const { id } = await user.run("front", "My invoice is wrong");
    const page = await desk.open(user, `runs/${id}`);
    await reads(side(page), /Routing\s+Sent to\s+billing\s+Decided by\s+Rules\s+billing/);
    const viewer = await desk.open(await desk.as("vi", "viewer"), `runs/${id}`);
    await reads(side(viewer), /Decided by\s+Rules\s+Reason\s+\S/);
    await page.getByLabel("Who should have had it?").selectOption("shipping");
    await button(page, "Correct").click();
    await reads(side(page), /Corrected\s+To shipping, by ann/);
  });

  it("keeps a run of 1,000 tasks small in the page, and every task within reach", async () => {
    const square = tool({ name: "square", effect: "read", run: (n) => n * n });
    const wide = flow({ name: "wide" }).each("all", square, { items: "$input" }).returns("all");
    const desk = await serve({ runs: [wide] });
    const user = await desk.as("ann", "requester viewer");
    const page = await desk.open(user, `runs/${(await user.run("wide", [...Array(1000).keys()])).id}`);
    await box(page, /1,000 \/ 1,000/).waitFor();
    await page.getByRole("radio", { name: "Timeline" }).check();
    await page.getByRole("tree").press("End");
    await reads(side(page), /wide\/all\/999[\s\S]*998001/);
    await reads(page.getByRole("treeitem", { selected: true }), "999");
    expect(await page.locator("*").count()).toBeLessThan(1000);
  });
});

describe("the other views", () => {
  it("find runs, by keyboard alone", async () => {
    const desk = await busyDesk();
    const page = await desk.open(desk.admin, "inbox");
    await page.keyboard.type("gr");
    await reads(page.getByRole("table"), "Rate the contract.");
    await page.keyboard.type("/A-17");
    await expect.poll(() => page.locator("tbody tr").count(), { timeout: 20_000 }).toBe(1);
    for (let tabs = 0; tabs < 4; tabs++) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await box(page, /warehouse/).press("Enter");
    await reads(side(page), /shipped\s+true/);
    await page.goBack();
    await page.getByLabel("Status").selectOption("Waiting");
    await link(page, "Clear the filters").waitFor();
  });

  it("tell who may use which tool, and what it all cost", async () => {
    const desk = await busyDesk();
    const page = await desk.open(desk.admin, "agents?tab=permissions");
    const policy = page.getByRole("row", { name: /^policy/ });
    await policy.waitFor();
    const heads = await page.getByRole("columnheader").allInnerTexts();
    const cell = (name) => policy.locator("> *").nth(heads.indexOf(name)).getByRole("img");
    expect(await cell("advisor").getAttribute("aria-label")).toBe("Calls it directly");
    expect(await cell("parcels").getAttribute("aria-label")).toBe("Through a member");
    expect(await cell("review").count()).toBe(0);
    await link(page, "Overview").click();
    await reads(
      page.getByRole("main"),
      /Runs\s+2\s+Succeeded\s+100%[\s\S]*Replanned\s+50%[\s\S]*advisor\s+2\s+2K\s+\$0\.009/,
    );
  });

  it("remember the language and the theme", async () => {
    const desk = await serve({});
    const page = await desk.open(await desk.as("ann", "viewer"), "inbox");
    await page.keyboard.press("?");
    await page.getByRole("radio", { name: "Dark" }).check();
    await page.getByRole("radio", { name: "中文" }).check();
    await page.reload();
    await reads(page.getByRole("main"), "没有待办事项");
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe(
      "rgb(18, 19, 23)",
    );
  });

  it.each([
    ["in English, light", {}],
    ["in Chinese, dark, on a phone", { ...PHONE, locale: "zh-CN", colorScheme: "dark" }],
  ])("pass axe's WCAG AA checks and fit the screen, %s", async (_, options) => {
    const desk = await busyDesk();
    const page = await desk.open(desk.admin, "ask", options);
    const ready = {
      "ask?to=pay": "form",
      [`ask/${desk.thread}`]: ".prose table",
      [`inbox/${desk.ask}`]: "article",
      runs: "table",
      "runs/parcel": ".box",
      "runs/parcel?tab=timeline&task=parcels/plan-2/t5": ".said",
      "agents/pay": "article",
      "agents?tab=permissions": "table",
      overview: ".costs",
    };
    for (const [route, selector] of Object.entries(ready)) {
      await page.goto(`${desk.home}#/${route}`);
      await page.locator(selector).first().waitFor();
      expect.soft(await flawsOf(page), route).toEqual([]);
    }
  });
});

describe("text from users, tools and models", () => {
  it("stays text in every view, even without the server's content security policy", async () => {
    const fetched = [];
    const elsewhere = await startPeer((request, response) => response.end(String(fetched.push(request.url))));
    const markup = (who) =>
      `<img data-planted src="${elsewhere}/${who}" onerror="window.ran=1"><script>window.ran=1</script> {{by}} $t(nav.ask)`;
    const answer = `${markup("model")}

![chart](${elsewhere}/image) [run](javascript:window.ran=1) [sign in](#key=other) [docs](${elsewhere}/docs)`;
    const tasks = [
      { task_id: "t1", assignee: "fetch", description: markup("plan"), input: {} },
      { task_id: "t2", assignee: "fail", optional: true, input: {} },
    ];
    const members = [
      tool({
        name: "fetch",
        description: markup("contract"),
        effect: "once",
        run: () => ({ [markup("key")]: markup("tool") }),
      }),
      tool({ name: "fail", effect: "read", run: () => refuse("no", markup("error")) }),
    ];
    const model = scriptedModel([{ json: { goal: markup("goal"), tasks } }, answer]);
    const desk = await serve({
      runs: [team({ name: "desk", lead: { model: "m" }, members })],
      models: { m: model },
    });
    const admin = await desk.as("<b data-planted>root", "admin", EVERYTHING);
    const page = await desk.open(admin, "ask", { bypassCSP: true });
    const shows = async (...sources) => {
      for (const who of sources)
        await reads(page.getByRole("main"), `<img data-planted src="${elsewhere}/${who}"`);
      expect(await page.locator("[data-planted], main img, main script").count()).toBe(0);
    };

    await page.getByLabel("Your request").fill(markup("user"));
    await button(page, "Send").click();
    await shows("user", "goal", "plan");
    const conversation = page.url();
    await link(page, /^Inbox/).click();
    await link(page, /Needs approval/).click();
    await shows("user", "contract", "goal");
    await button(page, "Approve").click();
    await reads(page.getByRole("main"), "You approved");
    await link(page, "Open run").click();
    await link(page, "docs").waitFor();
    await shows("model", "error", "goal");
    const targets = await page.locator(".prose a").evaluateAll((all) => all.map(({ href }) => href));
    expect(targets.filter((href) => !href.startsWith(elsewhere))).toEqual([]);
    await box(page, /fetch/).click();
    await shows("key", "tool");
    await reads(side(page), "Approved by <b data-planted>root");
    await page.goto(`${page.url().split("?")[0]}?task=desk/lead-1`);
    await shows("user");
    await link(page, "Agents").click();
    await shows("contract");
    await link(page.getByRole("navigation"), "Runs").click();
    await shows("user");
    await page.goto(conversation);
    await shows("model");
    await reads(page.locator(".prose"), "{{by}} $t(nav.ask)");
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
    expect(fetched).toEqual([]);
  });
});
