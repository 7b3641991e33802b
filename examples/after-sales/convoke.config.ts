import { mkdirSync } from "node:fs";
import { defineConfig } from "convoke";
import { createDesk, modelsFromEnv } from "./desk.js";
import { frontDoor } from "./front.js";
import { dataFile, shopFile, stateDir, storeFile } from "./settings.js";
import { openShop, readRecords } from "./sqlite-shop.js";

mkdirSync(stateDir, { recursive: true });
const { returns, tickets } = createDesk(openShop(shopFile, readRecords(dataFile)));
const models = modelsFromEnv();

const runs = models ? [returns, tickets, frontDoor(returns, tickets)] : [returns, frontDoor(returns)];

export default defineConfig({ models, runs, store: storeFile });
