/**
 * The engine's sentences, which are journalled in English, and their Chinese. `{1}` stands for what varies.
 * `|` marks where the engine joins pieces, so that a test can find each piece in its source.
 * Where one sentence begins another, the longer comes first.
 */
export const ENGINE_ZH: readonly (readonly [english: string, chinese: string])[] = [
  // Asks
  ["Its arguments rest on a doubtful result.", "其参数依据了存疑的结果。"],
  [
    "This is a fork, and the first run did not record this write.",
    "这是分叉运行，原运行没有记录过这次写入。",
  ],
  ['"{1}" has lately failed more often than not.', "“{1}”近期失败多于成功。"],
  [
    "The work is being redone, and has already made this write with other arguments.",
    "这项工作正在重做，此前已用其他参数执行过这次写入。",
  ],
  ["Run this plan?", "要执行此计划吗？"],
  [
    '"{1}" was called for the key "{2}" at {3}, with different arguments or for someone else.',
    "“{1}”已在 {3} 针对业务键“{2}”调用过，但参数或发起人不同。",
  ],
  [
    '"{1}" was called for the key "{2}" at {3}, and was cut off.',
    "“{1}”曾在 {3} 针对业务键“{2}”调用，但中途中断。",
  ],
  ["Approve to perform this one as well, or reject it.", "可以仍然执行这一次，也可以驳回。"],
  ['"{1}" may or may not have taken effect.', "无法确定“{1}”是否已经生效。"],
  [
    "If it did, answer with its result. If not, approve to repeat it or reject to give it up.",
    "如已生效，请填写其结果；如未生效，可以重新执行，或驳回以放弃。",
  ],
  ['"{1}" is stuck| at {2}:', "“{1}”在 {2} 处无法继续："],
  ['"{1}" is stuck|:', "“{1}”无法继续："],
  ["Something that was asked for is not allowed, and was not done.", "有一项请求不被允许，因此没有执行。"],
  ["Something that was asked for could not be done.", "有一项请求未能完成。"],
  ["It was planned, and not carried out.", "这一步已列入计划，但没有执行。"],
  ["Nobody took up a part of the request.", "请求中有一部分无人处理。"],
  [
    "The lead had more to do when its rounds ran out (limits.rounds).",
    "规划轮数已用完（limits.rounds），主管仍有工作未完成。",
  ],
  ["Each member said that the request was for another.", "每位成员都表示该请求应由其他成员处理。"],
  ["The lead's new plan changes nothing.", "主管的新计划没有任何改动。"],
  [
    '"{1}" has used {2} tokens| of {3} tokens|, which leaves too little for the next call.',
    "“{1}”已用 {2} Token，预算为 {3} Token，余额不够下一次调用。",
  ],
  [
    '"{1}" has used {2} of {3}, which leaves too little for the next call.',
    "“{1}”已用 {2}，预算为 {3}，余额不够下一次调用。",
  ],
  ['"{1}" has used {2} tokens|, far over its estimate.', "“{1}”已用 {2} Token，远超预估。"],
  ["Approve to let it go on.", "批准后将继续运行。"],
  ["Approve to double the budget, or answer with a new total.", "追加预算会使预算翻倍，也可以另行设定总额。"],
  [
    'The answer of "{1}" rests on a doubtful result. Approve it as it is, or answer with another.',
    "“{1}”的答复依据了存疑的结果。可以直接采纳，也可以替换。",
  ],
  [
    'The panel "{1}" has no agreement after {2} round(s). Answer with the result.',
    "评审组“{1}”经过 {2} 轮仍未达成一致，请裁定结果。",
  ],
  ["Who should take this request?", "该由谁处理这个请求？"],
  ['"{1}" declined it:', "“{1}”不受理："],

  // Routing
  ["It is the only candidate.", "它是唯一的候选。"],
  ["A person sent these very words there.", "相同的请求曾由人工分派到这里。"],
  ["It has too few examples to learn from.", "可供学习的示例太少。"],
  ['"{1}" went without its embedding model.', "“{1}”未能使用其向量模型。"],
  ["It was not ready in time.", "它未能及时就绪。"],
  ["Chosen by the recording.", "沿用录制中的选择。"],
  ["The classifier was not ready in time.", "分类器未能及时就绪。"],
  ["The classifier is {1}% sure|, which is not enough.", "分类器的把握为 {1}%，还不够。"],
  ["The classifier is {1}% sure|.", "分类器的把握为 {1}%。"],
  ['"{1}" fits best, but has lately failed more often than not.', "“{1}”最合适，但近期失败多于成功。"],
  ["No bid reaches a chance of {1}.", "没有竞标者的成功概率达到 {1}。"],
  ["Nobody bid.", "无人竞标。"],
  [
    '"{1}" bid {2} at a cost of {3}, on a record of {4} good and {5} bad|.',
    "“{1}”报出把握 {2}、费用 {3}，过往表现为好 {4} 次、差 {5} 次。",
  ],
  [
    '"{1}" bid {2}, on a record of {3} good and {4} bad|.',
    "“{1}”报出把握 {2}，过往表现为好 {3} 次、差 {4} 次。",
  ],
  ["Chosen by {1}.", "由 {1} 指派。"],

  // Failures
  ["Rejected by {1}:", "{1} 已驳回："],
  ["Nobody decided in time.", "超时无人处理。"],
  ["Its process ended before a result was recorded.", "进程在记录结果之前已退出。"],
  ["No result came within {1} ms.", "{1} 毫秒内没有得到结果。"],
  ['The signal "{1}" did not come in time.', "未能按时收到信号“{1}”。"],
  ['"{1}" accepted the task, and did not call back in time.', "“{1}”接受了任务，但没有按时回传结果。"],
  ['"{1}" failed its checks:', "“{1}”未通过检查："],
  ['"{1}" gave no usable reply:', "“{1}”没有给出可用的回复："],
  ['"{1}" had no result after {2} turns (maxTurns).', "“{1}”经过 {2} 轮仍没有结果（maxTurns）。"],
  [
    '"{1}" keeps calling "{2}" with the same arguments and getting the same result.',
    "“{1}”反复用相同的参数调用“{2}”，结果也始终相同。",
  ],
  ["The answer needs {1}, which is missing.", "答复需要 {1}，但未能得到。"],
  ["The lead gave no valid |plan|:", "主管没有给出有效的计划："],
  ["The lead gave no valid |answer|:", "主管没有给出有效的答复："],
  ["The plan is estimated at {1} tokens, and {2} are left.", "计划预计需要 {1} Token，但只剩 {2}。"],
  ["Work was delegated more than {1} levels deep (limits.depth).", "任务委派超过了 {1} 层（limits.depth）。"],
  ["The provider's content filter stopped the reply.", "回复被模型服务商的内容过滤拦截。"],
  ['Model "{1}" did not finish its reply within {2} ms.', "模型“{1}”未能在 {2} 毫秒内完成回复。"],
  ['The call to model "{1}" was stopped.', "对模型“{1}”的调用已停止。"],

  // What a requester is told
  ["A person decided against it.", "经人工审核，未予通过。"],
  ["What it was waiting for did not come in time.", "等待已超时。"],
  ["It has used up its budget.", "预算已用完。"],
  ["It needs a permission that the requester lacks.", "发起人缺少所需的权限。"],
  ["It was cancelled.", "已取消。"],
  ["Something went wrong on our side.", "系统出了点问题。"],
  ["Its result may be wrong or out of date.", "其结果可能有误或已过时。"],

  // The server's refusals
  [
    "A person decided against this, so only an admin can retry it.",
    "此请求已被人工驳回，只有管理员可以重试。",
  ],
  ["Only an admin can retry a run that is blocked.", "运行已受阻，只有管理员可以重试。"],
  ['The ask "{1}" |is no longer open.', "该事项已关闭。"],
  ["The server is not set up to do that. Its log says why.", "服务的配置有误，原因见服务日志。"],
  ["The input cannot be checked just now. Try again.", "暂时无法检查输入，请重试。"],
  ['The ask "{1}" |was already |approved| by {2}.', "{2} 已批准该事项。"],
  ['The ask "{1}" |was already |rejected| by {2}.', "{2} 已驳回该事项。"],
  ['The ask "{1}" |was already |answered| by {2}.', "{2} 已答复该事项。"],
  ['The ask "{1}" |has expired|.', "该事项已过期。"],
  ['The ask "{1}" |is no longer needed|.', "该事项已无需处理。"],
  ['There is no {1} "{2}" that this key may see.', "“{2}”不存在，或你的密钥无权查看。"],
  ["This needs a key with the role {1}.", "此操作需要具有 {1} 角色的密钥。"],
  [
    "This tenant is over its {1} requests a minute (server.requestsPerMinute).",
    "本租户的请求已超过每分钟 {1} 次的上限（server.requestsPerMinute）。",
  ],
  ["The server is shutting down. Try again.", "服务正在关闭，请重试。"],
  ["The server failed. Its log says why.", "服务出错，原因见服务日志。"],
  ["The store cannot be used just now. Try again.", "存储暂时不可用，请重试。"],
  ["No replica is healthy.", "没有正常的副本。"],
];
