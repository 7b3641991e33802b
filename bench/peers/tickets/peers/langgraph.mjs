import { createSupervisor } from "@langchain/langgraph-supervisor";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, createMiddleware, tool } from "langchain";

const modelAt = (baseURL) =>
  new ChatOpenAI({ model: "stand-in", apiKey: "none", maxRetries: 0, configuration: { baseURL } });

function agentOf({ name, description, instructions, tools }, { baseURL, call }) {
  return createAgent({
    name,
    description,
    model: modelAt(baseURL),
    systemPrompt: instructions,
    tools: tools.map(({ name, description, input }) =>
      tool(async (given) => JSON.stringify(await call(name, given)), { name, description, schema: input }),
    ),
  });
}

async function ask(agent, content) {
  const { messages } = await agent.invoke({ messages: [{ role: "user", content }] }, { recursionLimit: 50 });
  return messages.at(-1).text;
}

const endOnSoleReply = createMiddleware({
  name: "EndOnSoleReply",
  beforeModel: {
    canJumpTo: ["end"],
    hook: ({ messages }) => (messages.at(-2)?.tool_calls?.length === 1 ? { jumpTo: "end" } : undefined),
  },
});

export function tuned(job) {
  const { team, ticket, delegation, baseURL } = job;
  const tools = team.members.map((member) =>
    tool(async ({ task }) => ask(agentOf(member, job), await delegation.brief(task, member)), {
      name: member.name,
      description: member.description,
      schema: delegation.input,
    }),
  );
  const systemPrompt = delegation.instructions;
  return ask(
    createAgent({ model: modelAt(baseURL), systemPrompt, tools, middleware: [endOnSoleReply] }),
    ticket,
  );
}

export function stock(job) {
  const { team, ticket, baseURL } = job;
  const agents = team.members.map((member) => agentOf(member, job).graph);
  return ask(createSupervisor({ agents, llm: modelAt(baseURL), prompt: team.supervisor }).compile(), ticket);
}
