import { defineConfig } from "convoke";
import { modelsFromEnv } from "../after-sales/desk.js";

const models = modelsFromEnv();
if (!models) throw new Error("Set CONVOKE_MODEL, and CONVOKE_BASE_URL for a server of your own.");

// Each suite makes its own runnables.
export default defineConfig({ models });
