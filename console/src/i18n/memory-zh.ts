export const memoryZh = {
  hint: "开启了记忆的智能体在不同对话之间记得的、关于你的内容。",
  facts: "记住的事",
  noFacts: "还没有记住关于你的任何事。",
  source: "查看出处",
  correctedBy: "由 {{name}} 更正",
  correct: "更正",
  save: "保存",
  delete: "删除",
  said: "你说过的话",
  search: "搜索你的消息",
  nothingFound: "没有找到。",
  clear: "全部忘记",
  clearHint:
    "这会删除所有记住的事，智能体也不再能搜到你在其他对话里说过的话。此操作无法撤销。对话本身仍会保留。",
};
