import { mkdirSync } from "node:fs";
import { defineConfig } from "convoke";
import { createDesk, modelsFromEnv } from "./desk.js";
import { dataFile, shopFile, stateDir, storeFile } from "./settings.js";
import { openShop, readRecords } from "./sqlite-shop.js";

mkdirSync(stateDir, { recursive: true });
const { returns, tickets } = createDesk(openShop(shopFile, readRecords(dataFile)));
const models = modelsFromEnv();

export default defineConfig({ models, runs: models ? [returns, tickets] : [returns], store: storeFile });
