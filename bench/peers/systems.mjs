const BOTH = ["sqlite", "postgres"];
const SQLITE = ["sqlite"];

/**
 * `module` names a file in systems/, whose `open({ store, shapes, ...system })` gives `runs`, a function
 * for each shape that runs it once. Ratios are taken only against systems that are `synced`.
 */
export const SYSTEMS = {
  convoke: { label: "Convoke", module: "convoke", stores: BOTH, synced: true },
  langgraph: { label: "LangGraph functional", module: "langgraph-functional", stores: BOTH, synced: true },
  "langgraph-graph": { label: "LangGraph graph", module: "langgraph-graph", stores: BOTH, synced: true },
  mastra: { label: "Mastra", module: "mastra", stores: SQLITE, synced: true, storageVersion: 1 },
  "mastra-v2": {
    label: "Mastra, storage 2",
    module: "mastra",
    stores: SQLITE,
    synced: true,
    storageVersion: 2,
  },
  dbos: { label: "DBOS", module: "dbos", stores: ["postgres"], synced: true },
  "langgraph-default": {
    label: "LangGraph functional, default",
    module: "langgraph-functional",
    stores: BOTH,
  },
  "langgraph-graph-default": { label: "LangGraph graph, default", module: "langgraph-graph", stores: BOTH },
  "mastra-default": { label: "Mastra, default", module: "mastra", stores: SQLITE, storageVersion: 1 },
};
