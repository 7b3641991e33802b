import { agent, knowledge } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { folderOf } from "../knowledge/folders.js";
import { EVERYTHING, link, reads, side, withChromium } from "./pages.js";

const { serve } = withChromium();

it("shows staff a cited passage as text, and leads to its search, while a requester gets only its source", async () => {
  const policy = knowledge({
    name: "policy",
    from: folderOf({ "a.md": "# Refunds\nRefunds take <b>five</b> days." }),
  });
  const m = scriptedModel([
    { calls: [{ name: "policy", input: { query: "my refund" } }] },
    "Soon [a.md > Refunds].",
  ]);
  const desk = await serve({ models: { m }, runs: [agent({ name: "clerk", model: "m", tools: [policy] })] });
  const customer = await desk.as("ana", "requester");
  const { citations } = await customer.run("clerk", "When?", { id: "asked" });
  expect(citations).toEqual([{ source: "a.md > Refunds", path: "clerk/turn-1.call-0" }]);

  const page = await desk.open(await desk.as("root", "admin", EVERYTHING), "runs/asked");
  await reads(side(page), /Passages that the answer cites[\s\S]*Refunds take <b>five<\/b> days\./);
  await link(page, "a.md > Refunds").click();
  await reads(side(page), /my refund/);
});
