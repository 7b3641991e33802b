// Compiled with --strict against the packed package. Each expected error fails the test if it is not one.
import { flow, open, refuse, tool } from "convoke";
import { z } from "zod";

const Order = z.object({ id: z.string(), state: z.enum(["open", "paid"]), items: z.array(z.string()) });
const common = { name: "find", effect: "read", input: z.object({ id: z.string() }), output: Order } as const;
const ITEMS: readonly string[] = ["kettle"];

const find = tool({ ...common, run: async ({ id }) => ({ id, state: "open", items: ITEMS }) });
tool({
  ...common,
  run: ({ id }) => (id ? { id, state: "paid", items: [], more: 1 } : refuse("bad-input", "No id.")),
});
tool({ ...common, run: () => refuse("closed", "Closed.") });
// @ts-expect-error A field is missing.
tool({ ...common, run: ({ id }) => ({ id, items: [] }) });
// @ts-expect-error A field has another type.
tool({ ...common, run: async ({ id }) => ({ id, state: "open", items: [1] }) });
// @ts-expect-error It may give nothing.
tool({ ...common, run: ({ id }) => [{ id, state: "open", items: [] }].find(Boolean) });
tool({
  ...common,
  output: z.object({ any: z.json(), pair: z.tuple([z.int(), z.string()]) }),
  run: () => ({ any: { a: [null] }, pair: [1, ""] }),
});
// @ts-expect-error It gives nothing.
tool({ ...common, run: () => {} });

const length = tool({
  name: "length",
  effect: "read",
  output: z.string().transform((text) => text.length),
  run: () => "abc",
});
const bare = tool({ name: "bare", effect: "read", run: async () => ({ cents: 1 }) });
const plain = tool({ name: "plain", effect: "read", output: { type: "object" }, run: () => ({ cents: 1 }) });

tool({ name: "echo", effect: "read", run: (input) => input });

const job = flow({ name: "job", input: common.input })
  .step("order", find)
  .step("length", length)
  .step("bare", bare)
  .step("plain", plain)
  .returns(({ order, length, bare, plain }) => order.items.length + length + bare.cents + plain.cents);

const app = await open({ runs: [job] });
const outcome = await (await app.start(job, { id: "A-17" })).outcome();
if (outcome.status === "done") outcome.output.toFixed();
// @ts-expect-error It may not be done.
outcome.output.toFixed();
if (outcome.status === "failed") outcome.error.code.trim();

const claim = flow({ name: "claim", input: z.object({ id: z.string(), files: z.array(z.string()) }) })
  .step("a", find)
  .returns("a");
await app.start(claim, { id: "A-17" }, { files: [{ name: "a.txt", data: new Uint8Array() }] });
// @ts-expect-error Only the files can be left out.
await app.start(claim, { files: [] });
