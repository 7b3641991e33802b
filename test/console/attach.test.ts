import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tool } from "convoke";
import { expect, it } from "vitest";
import { z } from "zod";
import { tempDir } from "../support/apps.js";
import { button, PHONE, reads, withChromium } from "./pages.js";

const { serve } = withChromium();
const GBK = {
  name: "报价.csv",
  mimeType: "text/csv",
  buffer: Buffer.from("c6b7c3fb2c70726963650ac2ddcba82c32", "hex"),
};
const PDF = {
  name: "a quote with a name that is far too long for a phone to show.pdf",
  mimeType: "application/pdf",
  buffer: readFileSync("examples/supplier-quotes/quotes/hazel.pdf"),
};

async function openWith(fields, pageOptions = {}) {
  const reader = tool({
    name: "reader",
    effect: "read",
    input: z.object({ ...fields, files: z.array(z.string()) }),
    run: ({ files }, { file }) => files.map((handle) => file(handle).text).join("\n\n"),
  });
  const desk = await serve({ runs: [reader] });
  const page = await desk.open(await desk.as("ann", "requester"), "ask", pageOptions);
  const attach = async (files) => {
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      button(page, "Attach files").click(),
    ]);
    await chooser.setFiles(files);
  };
  return { page, attach };
}

it("attaches files on a phone, and sends again with the encoding that a refusal names", async () => {
  const { page, attach } = await openWith({ request: z.string() }, PHONE);
  await attach([GBK, PDF, { ...GBK, name: "mistake.md" }]);
  await button(page, "Remove mistake.md").click();
  await page.locator("textarea").fill("Compare these.");
  await button(page, "Send").click();
  await reads(page.getByRole("main"), /报价\.csv:1.*GBK/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  await page.getByLabel("Encoding of 报价.csv").selectOption("GBK");
  await button(page, "Send").click();
  await reads(page.getByRole("main"), /螺栓,2[\s\S]*USD 4\.30 each/);
  expect(await button(page, /^Remove/).count()).toBe(0);
});

it("sends files where they are the whole request, and turns away one over the limit", async () => {
  const { page, attach } = await openWith({});
  const large = join(tempDir(), "large.pdf");
  writeFileSync(large, "");
  truncateSync(large, 51 * 2 ** 20);
  await attach([large]);
  await reads(page.getByRole("main"), "large.pdf is over the limit of 50 MB");
  await attach([PDF]);
  await button(page, "Send").click();
  await reads(page.getByRole("main"), "USD 4.30 each");
});
