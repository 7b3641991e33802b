/** Jobs for a stand-in's scripted model, which knows only what a request shows it. */
import { agent, tool } from "convoke";
import { z } from "zod";
import { runOnce } from "../support/apps.js";
import type { Script } from "./stand-ins/index.js";

/** These tests make hundreds of runs, and none of them is about the store. */
export function runInMemory(runnable, input, options) {
  return runOnce(runnable, input, { store: ":memory:", ...options });
}

/** An agent that reads pages until one says that it is the last. Two are read in each turn. */
export function pageReader({ pages = 4, words = 5, contextTokens = undefined } = {}) {
  const read: number[] = [];
  const page = tool({
    name: "page",
    effect: "read",
    input: z.object({ n: z.int() }),
    run({ n }) {
      read.push(n);
      return `page-${n} ${n === pages ? "is the last" : "goes on"}: ${"word ".repeat(words)}`;
    },
  });
  return { reader: agent({ name: "reader", model: "m", tools: [page], contextTokens }), read };
}

export const readsPages: Script = ({ texts, system }) => {
  if (system.startsWith("Summarise")) return { text: "Some pages were read." };
  const [, last = "0", state] = /page-(\d+) (is the last|goes on)/.exec(texts.at(-1) ?? "") ?? [];
  if (state === "is the last") return { text: `Read ${last} pages.` };
  return { calls: [1, 2].map((next) => ({ name: "page", input: { n: Number(last) + next } })) };
};

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, at) => at + 1);
