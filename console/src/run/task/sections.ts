import type { ComponentType } from "react";
import type { TaskView } from "../../api/types.js";
import type { LiveRun } from "../model/live.js";
import type { Tree } from "../model/tree.js";
import { About, Decisions, Input, OpenAsks, Output, Parts, RestsOn, TaskFeedback } from "./basics.js";
import { Exchange } from "./exchange.js";
import { Manifest, Prompt } from "./model-call.js";
import { PlanNotes } from "./plan-notes.js";
import { Routing } from "./routing.js";

export interface SectionProps {
  readonly run: LiveRun;
  readonly tree: Tree;
  readonly task: TaskView;
}

/** A task's panel, from the top. Each section renders nothing for a task that it does not concern. */
export const TASK_SECTIONS: Readonly<Record<string, ComponentType<SectionProps>>> = {
  OpenAsks,
  About,
  Decisions,
  Routing,
  PlanNotes,
  Exchange,
  Input,
  Output,
  Parts,
  Manifest,
  Prompt,
  RestsOn,
  TaskFeedback,
};
