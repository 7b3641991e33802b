import { agent } from "convoke";
import { scriptedModel } from "convoke/testing";
import { it } from "vitest";
import { reads, withChromium } from "./pages.js";

const { serve } = withChromium();

it("shows a requester their facts as text, and lets them search, correct and forget", async () => {
  const m = scriptedModel([
    { calls: [{ name: "remember", input: { topic: "home city", quote: "I live in" } }] },
    "Noted.",
  ]);
  const desk = await serve({ models: { m }, runs: [agent({ name: "clerk", model: "m", memory: true })] });
  const ana = await desk.as("ana", "requester");
  await ana.run("clerk", "Hello. I live in <b>Leeds</b>.", {
    thread: (await ana.post("/v1/threads")).body.id,
  });
  const page = await desk.open(ana, "memory");
  const main = page.getByRole("main");
  const press = (name, within = page) => within.getByRole("button", { name }).click();
  await reads(main, /home city\s*I live in <b>Leeds<\/b>\./);
  await page.getByRole("searchbox").fill("leeds");
  await reads(main, /Hello\. I live/);
  await press("Correct");
  await page.getByRole("textbox", { name: "home city" }).fill("York");
  await press("Save");
  await reads(main, /York[\s\S]*Corrected by ana[\s\S]*Nothing was found/);
  await press("Forget everything");
  await press("Forget everything", page.getByRole("dialog"));
  await reads(main, /No fact is kept/);
});
