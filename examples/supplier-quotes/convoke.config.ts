import { agent, defineConfig, flow, refuse, tool } from "convoke";
import { z } from "zod";
import { Quote, ranked, unsupported } from "./compare.js";

const extract = agent({
  name: "extract",
  description: "Reads one supplier's quote.",
  model: "main",
  instructions: "Copy the quote's figures from the file exactly. Convert and calculate nothing.",
  input: z.string(),
  output: Quote,
  checks: [(quote, { input, file }) => unsupported(quote, file(input).text)],
});

const compare = tool({
  name: "compare",
  description: "Ranks quotes by the delivered cost of an order.",
  effect: "read",
  input: z.object({ quotes: z.array(Quote), quantity: z.int() }),
  run: ({ quotes, quantity }) =>
    quotes.length > 0 ? ranked(quotes, quantity) : refuse("no-quotes", "No quote could be read."),
});

const advise = agent({
  name: "advise",
  description: "Turns a ranking into negotiating advice.",
  model: "main",
  instructions:
    "Advise the buyer whom to approach, and what to ask of each. Use the figures given, and work out no others.",
});

export const quotes = flow({
  name: "quotes",
  description: "Compares suppliers' quotes, which are attached as files.",
  input: z.object({ quantity: z.int().positive().default(1000), files: z.array(z.string()).min(1) }),
})
  .each("extracted", extract, { items: ({ input }) => input.files, optional: true })
  .step("ranking", compare, {
    needs: ["extracted"],
    input: ({ input, extracted = [] }) => ({
      quantity: input.quantity,
      quotes: extracted.filter((quote) => quote !== null),
    }),
  })
  .step("advice", advise, { needs: ["ranking"] })
  .returns(({ ranking, advice }) => ({ ranking, advice }));

const { CONVOKE_MODEL: model = "deepseek/deepseek-v4-flash", CONVOKE_BASE_URL: baseURL } = process.env;

export default defineConfig({ models: { main: { model, baseURL } }, runs: [quotes] });
