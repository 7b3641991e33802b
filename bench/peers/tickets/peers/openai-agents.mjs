import { Agent, OpenAIProvider, run, setTracingDisabled, tool } from "@openai/agents";

setTracingDisabled(true);

const modelAt = (baseURL) =>
  new OpenAIProvider({ baseURL, apiKey: "none", useResponses: false }).getModel("stand-in");

function agentOf({ name, instructions, tools }, model, call) {
  return new Agent({
    name,
    instructions,
    model,
    tools: tools.map(({ name, description, input }) =>
      tool({ name, description, parameters: input, strict: false, execute: (given) => call(name, given) }),
    ),
  });
}

const ask = async (agent, text) => (await run(agent, text)).finalOutput;

const endOnSoleReply = (_, [first, second]) =>
  second ? { isFinalOutput: false } : { isFinalOutput: true, finalOutput: first.output };

export async function tuned({ team, ticket, delegation, baseURL, call }) {
  const model = await modelAt(baseURL);
  const tools = team.members.map((member) =>
    tool({
      name: member.name,
      description: member.description,
      parameters: delegation.input,
      strict: false,
      execute: async ({ task }) => ask(agentOf(member, model, call), await delegation.brief(task, member)),
    }),
  );
  const { instructions } = delegation;
  return ask(
    new Agent({ name: "supervisor", instructions, model, tools, toolUseBehavior: endOnSoleReply }),
    ticket,
  );
}

export async function stock({ team, ticket, baseURL, call }) {
  const model = await modelAt(baseURL);
  const tools = team.members.map((member) =>
    agentOf(member, model, call).asTool({ toolName: member.name, toolDescription: member.description }),
  );
  return ask(new Agent({ name: "supervisor", instructions: team.supervisor, model, tools }), ticket);
}

export async function alone({ team, delegation, baseURL, call }) {
  return ask(agentOf(team.alone, await modelAt(baseURL), call), await delegation.brief("", team.alone));
}
