import { writeFileSync } from "node:fs";
import { projectSchema } from "./project.js";

writeFileSync("convoke.schema.json", JSON.stringify(projectSchema()));
