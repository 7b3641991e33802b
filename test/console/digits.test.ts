import { tool } from "convoke";
import { expect, it } from "vitest";
import { z } from "zod";
import { button, reads, withChromium } from "./pages.js";

const { serve } = withChromium();
const ID = "1234567890123456789";

it("a form refuses a number that would lose digits, and sends and shows every digit of one in JSON", async () => {
  const input = z.object({ count: z.number(), order: z.unknown() });
  const desk = await serve({ runs: [tool({ name: "echo", effect: "read", input, run: (given) => given })] });
  const page = await desk.open(await desk.as("ann", "requester", { scopes: ["*"] }), "ask");
  const count = page.getByLabel("count");
  await count.fill(ID);
  expect(await count.evaluate((field) => field.validationMessage)).toContain("cannot hold so many digits");
  await count.fill("2");
  await page.getByLabel("order").fill(`{"id": ${ID}}`);
  await button(page, "Send").click();
  await reads(page.getByRole("main"), new RegExp(`Done[^]*id\\s+${ID}`));
  const [{ id }] = await desk.app.runs({ tenant: "acme" });
  const { output } = await (await desk.app.run(id, { tenant: "acme" })).outcome();
  expect(output).toEqual({ count: 2, order: { id: ID } });
});
