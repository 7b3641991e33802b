import { defineConfig } from "vitest/config";
import base from "../vitest.config.js";
import { dataPath } from "./data.js";

// Without the data, stop here with one message and not once for each file.
dataPath();

export default defineConfig({ ...base, test: { ...base.test, include: ["checks/*.check.ts"] } });
