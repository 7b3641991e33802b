import { writeFileSync } from "node:fs";
import { SCHEMAS } from "./schemas.js";

for (const [file, schema] of SCHEMAS)
  writeFileSync(new URL(file, import.meta.url), JSON.stringify(schema, null, 2));
