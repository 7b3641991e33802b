import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";

const TURNS = { maxSteps: 8 };

function agentAt(url, settings) {
  const model = { id: "local/stand-in", url, apiKey: "none" };
  return new Agent({ id: settings.name, model, defaultOptions: TURNS, ...settings });
}

const byName = (list, build) => Object.fromEntries(list.map((one) => [one.name, build(one)]));

function agentOf(member, { baseURL, call }) {
  const tools = byName(member.tools, ({ name, description, input }) =>
    createTool({ id: name, description, inputSchema: input, execute: (given) => call(name, given) }),
  );
  return agentAt(baseURL, { ...member, tools });
}

export async function tuned(job) {
  const { team, ticket, delegation, baseURL } = job;
  const replies = [];
  const tools = byName(team.members, (member) =>
    createTool({
      id: member.name,
      description: member.description,
      inputSchema: delegation.input,
      async execute({ task }) {
        const { text } = await agentOf(member, job).generate(await delegation.brief(task, member));
        replies.push(text);
        return text;
      },
    }),
  );
  const supervisor = agentAt(baseURL, { name: "supervisor", instructions: delegation.instructions, tools });
  const { text } = await supervisor.generate(ticket, { stopWhen: () => replies.length === 1 });
  return replies.length === 1 ? replies[0] : text;
}

export async function stock(job) {
  const { team, ticket, baseURL } = job;
  const agents = byName(team.members, (member) => agentOf(member, job));
  const supervisor = agentAt(baseURL, { name: "supervisor", instructions: team.supervisor, agents });
  return (await supervisor.generate(ticket)).text;
}
