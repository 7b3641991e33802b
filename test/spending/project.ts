import { agent } from "convoke";

export function configOf({ model }) {
  return { models: { m: model }, runs: [agent({ name: "writer", model: "m", maxOutputTokens: 400 })] };
}
