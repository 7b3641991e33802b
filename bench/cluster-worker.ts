import { open } from "convoke";
import { type Settings, workload } from "./cluster-work.js";

// One worker process of cluster.ts.
const settings: Settings = JSON.parse(process.argv[2] ?? "");
process.on("disconnect", () => process.exit());
await open({ ...workload(() => process.send?.("holding")), ...settings });
process.send?.("ready");
