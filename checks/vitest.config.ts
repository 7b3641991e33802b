import { defineConfig } from "vitest/config";
import { shared } from "../vitest.config.js";
import { dataPath } from "./data.js";

// Without the data, stop here with one message and not once for each file.
dataPath();

export default defineConfig({ ...shared, test: { ...shared.test, include: ["checks/*.check.ts"] } });
