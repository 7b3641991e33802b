import { frontRoutes } from "../fronts/routes.js";
import type { Route } from "../http/route.js";
import { agentRoutes } from "./agents.js";
import { askRoutes } from "./asks.js";
import { feedbackRoutes } from "./feedback.js";
import { keyRoutes } from "./keys.js";
import { learningRoutes } from "./learning.js";
import { memoryRoutes } from "./memory.js";
import { operationRoutes } from "./operations.js";
import { registryRoutes } from "./registry.js";
import { reportRoutes } from "./reports.js";
import { runRoutes } from "./runs.js";
import { taskRoutes } from "./tasks.js";
import { threadRoutes } from "./threads.js";
import { traceRoutes } from "./traces.js";

export const ROUTES: readonly Route[] = [
  ...runRoutes,
  ...traceRoutes,
  ...feedbackRoutes,
  ...askRoutes,
  ...threadRoutes,
  ...memoryRoutes,
  ...agentRoutes,
  ...registryRoutes,
  ...taskRoutes,
  ...reportRoutes,
  ...learningRoutes,
  ...keyRoutes,
  ...operationRoutes,
  ...frontRoutes,
];
