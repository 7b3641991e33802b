import { scriptedModel } from "convoke/testing";

const each = "$t1.invoices";
const OF_ITEM = { invoice_id: "$item.id" };
const tasks = [
  { task_id: "t1", assignee: "list_overdue", input: {} },
  { task_id: "t2", assignee: "get_emails", input: OF_ITEM, each },
  { task_id: "t3", assignee: "judge", description: "Is a reminder due?", input: "$t2.@", each },
  { task_id: "t4", assignee: "send_reminder", input: OF_ITEM, each, where: "$t3.@.remind" },
  { task_id: "t5", assignee: "add_up", input: { amounts: "$t4.*.amount" }, answers: true },
];

/** Scripted. It plans, and judges each invoice by the emails that it is shown. */
export function invoiceModel() {
  return scriptedModel(({ system, messages }) => {
    if (system.includes("You lead a team")) return { json: { tasks } };
    const answers = Array.from(messages[0].text.matchAll(/<data from="(\d+)">(.*)/g), ([, item, emails]) => ({
      item: Number(item),
      data: { remind: !/We dispute|was paid/.test(emails) },
    }));
    return { json: { answers } };
  });
}
