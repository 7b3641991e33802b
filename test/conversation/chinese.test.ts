import { agent, open, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { tempStore } from "../support/apps.js";
import { call } from "./desk.js";

const reply = (text, status = "nothing-asked") => call("reply", { status, text, rest: "" });
const task = { task_id: "t1", assignee: "售后", input: "$input", answers: true };
const plan = (goal, earlier?) => ({ json: { goal, earlier, tasks: [task] } });

test("twelve turns in Chinese, through a router and a team, with a confirmation, a change of mind, a restart and a takeover", async () => {
  const paid = [];
  const refund = tool({
    name: "退款",
    description: "为订单退款",
    input: z.object({ 订单: z.string(), 金额: z.number() }),
    effect: "once",
    confirm: true,
    approval: { to: "经理" },
    dedupe: ({ 订单 }) => 订单,
    run: (input) => `已退 ${paid.push(input) && input.金额} 元`,
  });
  const desk = agent({
    name: "售后",
    model: "m",
    instructions: "处理售后。",
    tools: [refund],
    questions: true,
    handOver: true,
  });
  const office = team({ name: "服务台", lead: { model: "m" }, members: [desk] });
  const hours = tool({ name: "营业时间", effect: "read", run: () => "每天 9 点到 18 点。" });
  const rules = [
    { keywords: ["几点"], to: "营业时间" },
    { keywords: ["退"], to: "服务台" },
  ];
  const front = router({ name: "前台", members: [hours, office], rules });
  const model = scriptedModel([
    plan("退货"),
    call("ask_requester", { question: "请问是哪个订单？" }),
    call("退款", { 订单: "A17", 金额: 300 }),
    plan("查询进度", "continue"),
    reply("正在等经理审批。"),
    plan("顾客改为只退一半", "stop"),
    call("退款", { 订单: "A17", 金额: 150 }),
    reply("已退 150 元。", "done"),
    plan("转人工"),
    call("hand_over", { reason: "顾客要求人工。" }),
    reply("正在为您转接。"),
    plan("查询退款金额"),
    reply("一共退了 150 元。"),
    plan("道别"),
    reply("不客气。"),
  ]);
  const options = { store: tempStore(), runs: [front], models: { m: model } };
  let app = await open(options);
  onTestFinished(() => app.close());
  const chat = () => app.thread("oc_售后", { requester: { id: "张三" } });
  const say = async (text) => (await chat().send(front, text)).outcome({ language: "zh" });

  await say("你们几点上班？");
  await say("茶壶漏水，我要退货。");
  expect((await say("订单 A17")).asks).toMatchObject([{ kind: "confirm" }]);
  const [first] = (await say("确认")).asks;
  await say("有消息了吗？");
  expect(await app.asks({ to: "经理" })).toMatchObject([{ id: first.id }]);

  await app.close();
  app = await open(options);

  await say("算了，茶壶我留着，退一半就行。");
  await expect(app.approve(first.id, { by: "李经理" })).rejects.toThrow("茶壶我留着");
  const [second] = (await say("好的")).asks;
  await (await app.approve(second.id, { by: "李经理" })).outcome();
  await say("我想找人工客服。");
  await chat().takeOver({ by: "小王" });
  await say("在吗？");
  await chat().post("在的，已为您备注。", { by: "小王" });
  await say("好，谢谢你。");
  await chat().handBack({ by: "小王" });
  await say("刚才一共退了多少？");
  await say("谢谢！");

  model.assertDone();
  expect([paid, await app.asks()]).toEqual([[{ 订单: "A17", 金额: 150 }], []]);
  expect(model.calls.at(-3).prompt).toMatch(
    /茶壶漏水.*退款\(\{"订单":"A17","金额":150\}\) -> 已退 150 元.*小王\) 在的/s,
  );
  const confirm = (amount) =>
    `前台：请确认：\n为订单退款\n- 订单: A17\n- 金额: ${amount}\n请回复“是”或“否”。`;
  expect((await chat().messages({ language: "zh" })).map(({ by, text }) => `${by}：${text}`)).toEqual([
    "张三：你们几点上班？",
    "前台：每天 9 点到 18 点。",
    "张三：茶壶漏水，我要退货。",
    "前台：请问是哪个订单？",
    "张三：订单 A17",
    confirm(300),
    "张三：确认",
    "张三：有消息了吗？",
    "前台：正在等经理审批。",
    "张三：算了，茶壶我留着，退一半就行。",
    confirm(150),
    "张三：好的",
    "前台：已退 150 元。",
    "张三：我想找人工客服。",
    "前台：正在为您转接。",
    "张三：在吗？",
    "小王：在的，已为您备注。",
    "张三：好，谢谢你。",
    "张三：刚才一共退了多少？",
    "前台：一共退了 150 元。",
    "张三：谢谢！",
    "前台：不客气。",
  ]);
});
