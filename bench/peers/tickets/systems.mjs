/** `rival` marks those among which the best peer is chosen. The others are shown for orientation. */
export const SYSTEMS = {
  convoke: { label: "Convoke", taught: true },
  "convoke-new": { label: "Convoke, taught only by the members' examples" },
  "convoke-lead": { label: "Convoke, with the lead asked every time", asksLead: true },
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
  "by-hand": {
    label: "OpenAI Agents, tuned, the same views and look-ups by hand",
    peer: "openai-agents",
    design: "tuned",
    prefetches: true,
    views: true,
  },
  "one-agent": { label: "One agent with all the tools", peer: "openai-agents", design: "alone" },
  "one-agent-by-hand": {
    label: "One agent, the same views and look-ups by hand",
    peer: "openai-agents",
    design: "alone",
    prefetches: true,
    views: true,
  },
};
