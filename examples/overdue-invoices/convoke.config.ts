import { defineConfig } from "convoke";
import { sampleBooks } from "./books.js";
import { collections } from "./team.js";

const { CONVOKE_MODEL: model, CONVOKE_BASE_URL: baseURL } = process.env;

export default defineConfig({
  models: model ? { clerk: { model, baseURL: baseURL || undefined } } : {},
  runs: [collections(sampleBooks(20))],
});
