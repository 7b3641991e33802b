import { readdirSync, readFileSync } from "node:fs";
import { scriptedModel } from "convoke/testing";

const FOLDER = "examples/supplier-quotes/quotes";

export const quoteFiles = readdirSync(FOLDER)
  .sort()
  .map((name) => ({ name, data: readFileSync(`${FOLDER}/${name}`) }));

const QUOTES = [
  ["Alder Works", "USD", 4.2, 180, 21],
  ["Birch Metal", "USD", 3.95, 520, 35],
  ["Cedar Supply", "USD", 4.05, 260, 28],
  ["Dogwood Parts", "USD", 4.4, 0, 14],
  ["Elm Industrial", "USD", 4.1, 300, 30],
  ["Fir Fabrication", "EUR", 3.7, 240, 40],
  ["Gum Engineering", "USD", 4, 410, 20],
  ["Hazel Steel", "USD", 4.3, 90, 18],
  ["示例五金", "CNY", 26.5, 2100, 25],
  ["样本金属", "CNY", 27.8, 900, 22],
] as const;

/** Scripted. It knows a quote only if its supplier is in the prompt, and misreads one until it is told. */
export function quoteModel() {
  return scriptedModel(({ system, prompt }) => {
    if (system.startsWith("Advise")) return "Start with the cheapest.";
    const [supplier, currency, price, freight, days] = QUOTES.find(([name]) => prompt.includes(name));
    const unitPrice = supplier === "Birch Metal" && !prompt.includes("does not say") ? 0.95 : price;
    return { json: { supplier, currency, unitPrice, freight, days } };
  });
}
