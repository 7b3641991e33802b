import { open, router, tool } from "convoke";

const billing = tool({ name: "billing", effect: "read", run: () => "Billing has it." });
const shipping = tool({ name: "shipping", effect: "read", run: () => "Shipping has it." });
const front = router({
  name: "front",
  members: [billing, shipping],
  rules: [{ to: "billing", keywords: ["invoice", "发票"] }],
});

const app = await open({ runs: [front], store: ":memory:" });
console.log((await (await app.start(front, "Send my invoice")).outcome()).output);

const unclear = await app.start(front, "Where is it?");
for (const ask of (await unclear.outcome()).asks) await app.answer(ask.id, { by: "ann", value: "shipping" });
console.log((await unclear.outcome()).output);

const again = await app.start(front, "Where is it?"); // nobody is asked this time
console.log((await again.outcome()).output);
await app.close();
