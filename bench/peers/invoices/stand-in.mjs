import { STANCES } from "../../../examples/overdue-invoices/books.ts";
import { textOf } from "../tickets/stand-in.mjs";

// A scripted model. It judges an invoice only by the emails that the request shows it.

const each = "$t1.invoices";
const PLAN = {
  goal: "Remind, and give the total",
  constraints: [],
  tasks: [
    { task_id: "t1", assignee: "list_overdue", input: {} },
    { task_id: "t2", assignee: "get_emails", input: { invoice_id: "$item.id" }, each },
    { task_id: "t3", assignee: "judge", description: "Is a reminder due?", input: "$t2.@", each },
    {
      task_id: "t4",
      assignee: "send_reminder",
      input: { invoice_id: "$item.id" },
      each,
      where: "$t3.@.remind",
    },
    { task_id: "t5", assignee: "add_up", input: { amounts: "$t4.*.amount" }, answers: true },
  ],
};

function isDue(emails) {
  const [stance, another] = STANCES.flatMap((words, at) => (emails.includes(words) ? at : []));
  if (stance === undefined || another !== undefined)
    throw new Error("The model was not shown one invoice's emails.");
  return stance >= 2;
}

export function replyTo(request) {
  const [system, ...messages] = request.messages.map(textOf);
  if (request.tools) return { role: "members", ...alone(request.messages) };
  if (system.includes("You lead a team")) return { role: "lead", text: JSON.stringify(PLAN) };
  const blocks = [...messages[0].matchAll(/<data from="(\w+)">(.*?)<\/data>/gs)];
  const answers = blocks.map(([, item, emails]) => ({ item: Number(item), data: { remind: isDue(emails) } }));
  const reply = system.includes('"answers"')
    ? { answers }
    : { status: "done", summary: "Judged.", data: answers[0].data };
  return { role: "members", text: JSON.stringify(reply) };
}

/** The fewest turns that one agent can take: the list, all the emails, all the reminders with the sum, the answer. */
function alone(messages) {
  const names = new Map(
    messages.flatMap(({ tool_calls = [] }) => tool_calls).map((call) => [call.id, call.function.name]),
  );
  const resultsOf = (name) => messages.filter((one) => names.get(one.tool_call_id) === name).map(textOf);
  const [[list], emails, [sum]] = ["list_overdue", "get_emails", "add_up"].map(resultsOf);
  if (sum) return { text: sum };
  if (!list) return { calls: [{ name: "list_overdue", input: {} }] };
  const { invoices } = JSON.parse(list);
  const callsOf = (name, some) => some.map(({ id }) => ({ name, input: { invoice_id: id } }));
  if (emails.length === 0) return { calls: callsOf("get_emails", invoices) };
  const due = invoices.filter((_, at) => isDue(emails[at]));
  return {
    calls: [
      ...callsOf("send_reminder", due),
      { name: "add_up", input: { amounts: due.map(({ amount }) => amount) } },
    ],
  };
}
