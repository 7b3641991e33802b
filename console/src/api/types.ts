/** All that the console knows of the server and the engine: types, and no code. */
export type { Fact, Remembered } from "../../../src/conversation/memory/memory.js";
export type { Failure } from "../../../src/core/errors.js";
export type { Json, JsonObject, JsonSchema } from "../../../src/core/json.js";
export type { ReplyPart } from "../../../src/core/model.js";
export type { Plan, PlanTask } from "../../../src/core/plan.js";
export type { RunStatus, Usage } from "../../../src/core/state.js";
export type * from "../../../src/server/api.js";
export type {
  Ask,
  PlanView,
  RunSummary,
  Tally,
  TaskStatus,
  TaskView,
  Update,
} from "../../../src/views/types.js";
