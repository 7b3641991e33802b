// An MCP server on stdio that writes its JSON by hand, as one in a language with 64-bit integers would.
import { createInterface } from "node:readline";

const RESULTS = {
  initialize:
    '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}',
  "tools/list":
    '{"tools":[{"name":"order","inputSchema":{"type":"object","properties":{"n":{"type":"integer","maximum":9223372036854775807}}}}]}',
  "tools/call": `{"content":[],"structuredContent":{"note":"${"退".repeat(100_000)}","id":1234567890123456789}}`,
};

for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  const fields = RESULTS[method] ? `"result":${RESULTS[method]}` : '"error":{"code":-32601,"message":"No."}';
  if (id !== undefined) process.stdout.write(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${fields}}\n`);
}
