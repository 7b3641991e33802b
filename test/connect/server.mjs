// An MCP server that lists its tools in two pages, and can be made to die.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const described = (name, annotations) => ({ name, inputSchema: { type: "object" }, annotations });
const server = new Server({ name: "paged", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
  params?.cursor
    ? { tools: [described("die")] }
    : { tools: [described("env", { readOnlyHint: true })], nextCursor: "2" },
);
server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  if (params.name === "die")
    return new Promise(() => process.stderr.write("Out of disk.\n", () => process.exit(1)));
  return { content: [{ type: "text", text: Object.keys(process.env).join(" ") }] };
});
await server.connect(new StdioServerTransport());
