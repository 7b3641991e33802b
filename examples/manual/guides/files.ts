import { open, tool } from "convoke";
import { z } from "zod";

const show = tool({
  name: "show",
  effect: "read",
  input: z.object({ files: z.array(z.string()).default([]) }),
  run: async ({ files }, context) => {
    for (const handle of files) console.log(`${handle}\n${(await context.file(handle)).text}`);
  },
});

const app = await open({ runs: [show], store: ":memory:" });
const data = Buffer.from("part;price\nbolt;0,12\n");
await (await app.start(show, {}, { files: [{ name: "quote.csv", data }] })).outcome();
await app.close();
