/** `rival` marks those among which the best peer is chosen. The others are shown for orientation. */
export const SYSTEMS = {
  convoke: { label: "Convoke" },
  "convoke-warm": { label: "Convoke, cache warmed on other tickets", warm: "other" },
  "convoke-repeat": { label: "Convoke, the same ticket again", warm: "own" },
  langgraph: { label: "LangGraph, tuned", peer: "langgraph", design: "tuned", rival: true },
  mastra: { label: "Mastra, tuned", peer: "mastra", design: "tuned", rival: true },
  "openai-agents": { label: "OpenAI Agents, tuned", peer: "openai-agents", design: "tuned", rival: true },
  "langgraph-stock": {
    label: "LangGraph, `createSupervisor`",
    peer: "langgraph",
    design: "stock",
    rival: true,
  },
  "mastra-stock": { label: "Mastra, `agents`", peer: "mastra", design: "stock", rival: true },
  "openai-agents-stock": {
    label: "OpenAI Agents, `asTool`",
    peer: "openai-agents",
    design: "stock",
    rival: true,
    // Such a member sees only what the supervisor writes to it.
    retells: true,
  },
  prefetched: {
    label: "OpenAI Agents, tuned, account fetched in code",
    peer: "openai-agents",
    design: "tuned",
    prefetches: true,
  },
  "one-agent": { label: "One agent with all the tools", peer: "openai-agents", design: "alone" },
};
