export type { Fact, Memory, MemoryOptions, Remembered } from "./conversation/memory/memory.js";
export type { MessageOptions, SendOptions, Thread, ThreadOptions } from "./conversation/thread.js";
export { ConvokeError, type ErrorCode, type Failure } from "./core/errors.js";
export type { Json, JsonObject, JsonSchema } from "./core/json.js";
export type { Shown } from "./core/model.js";
export type { Plan, PlanTask } from "./core/plan.js";
export type { AskKind } from "./core/policy/asks.js";
export type { Effect, Limits } from "./core/spec.js";
export type { Requester, RunStatus, Usage } from "./core/state.js";
export type { Language } from "./core/words/say.js";
export { type AgentOptions, agent } from "./define/agent.js";
export { type Config, defineConfig } from "./define/config.js";
export { type FlowBuilder, type FlowContext, type FlowOptions, flow } from "./define/flow.js";
export { type KnowledgeOptions, type KnowledgeResult, knowledge } from "./define/knowledge.js";
export { type PanelOptions, panel } from "./define/panel.js";
export { type RemoteOptions, remote } from "./define/remote.js";
export type {
  AskOptions,
  CacheOptions,
  Duration,
  Guards,
  Instructions,
  Rule,
  RunContext,
  Runnable,
} from "./define/runnable.js";
export { type TeamOptions, team } from "./define/team.js";
export { type Approval, type ToolContext, type ToolOptions, tool } from "./define/tool.js";
export { type WaitOptions, wait } from "./define/wait.js";
export { outboundFetch } from "./http/outbound.js";
export type { ModelConfig } from "./models/config.js";
export type { Project } from "./project/load.js";
export type { App, Drive, Stranded } from "./runtime/app/app.js";
export type { LiveReport } from "./runtime/app/check-live.js";
export { check, type OpenOptions, open } from "./runtime/app/open.js";
export type { ContractView, CostOptions } from "./runtime/app/options.js";
export type { RestoreOptions } from "./runtime/app/restore.js";
export type { Run } from "./runtime/app/run.js";
export type { StartOptions } from "./runtime/app/start.js";
export type { AccountConfig, Credential } from "./tools/accounts.js";
export { falsePremise, refuse, unavailable } from "./tools/failures.js";
export type * from "./views/types.js";

/** Finds and loads a `convoke.config.ts` or `convoke.yaml`, as the CLI does. */
export const loadProject: typeof import("./project/load.js").loadProject = async (path) =>
  (await import("./project/load.js")).loadProject(path);

/** Puts a backup into use, with every write of its unfinished runs held for a person. */
export const restore: typeof import("./runtime/app/restore.js").restore = async (options) =>
  (await import("./runtime/app/restore.js")).restore(options);

/** Makes one small real call of each shape to each of a config's models, as `convoke check --live` does. */
export const checkLive: typeof import("./runtime/app/check-live.js").checkLive = async (config) =>
  (await import("./runtime/app/check-live.js")).checkLive(config);

export { type HttpToolOptions, httpTool } from "./connect/http-tool.js";
export { type McpServerConfig, mcpTools } from "./connect/mcp.js";
export type { Recording, Rehearsal } from "./core/recording.js";
export type { Schedule } from "./define/config.js";
export { type RouterOptions, router } from "./define/router.js";
export type { FileInput } from "./files/read.js";
export type { Learning } from "./learning/runtime/learning.js";
export type { ForkOptions } from "./replay/rehearsal.js";
export type { Bid } from "./routing/auction.js";
