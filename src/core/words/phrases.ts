/**
 * Every sentence that the engine says to people, in English and then Chinese. `{name}` is a slot for a parameter.
 *
 * Journals hold these codes and the names of their slots, so neither may be renamed or removed. Prompts and recordings
 * hold the English.
 */
export const PHRASES = withSameSlots({
  // Asks
  allow: ['Allow "{name}"?', "允许执行“{name}”吗？"],
  "doubtful-arguments": ["Its arguments rest on a doubtful result.", "其参数依据了存疑的结果。"],
  "unrecorded-write": [
    "This is a fork, and the first run did not record this write.",
    "这是分叉运行，原运行没有记录过这次写入。",
  ],
  "weak-record": ['"{name}" has lately failed more often than not.', "“{name}”近期失败多于成功。"],
  "revised-write": [
    "The work is being redone, and has already made this write with other arguments.",
    "这项工作正在重做，此前已用其他参数执行过这次写入。",
  ],
  "edit-refused": [
    '"{name}" refused the arguments as {by} edited them: {cause} Edit them again, or reject the call.',
    "“{name}”不接受 {by} 修改后的参数：{cause} 请重新修改，或驳回此调用。",
  ],
  confirm: ["Please confirm:\n{what}\nReply yes or no.", "请确认：\n{what}\n请回复“是”或“否”。"],
  "unread-message": [
    "The conversation has a later message that no agent has read. Read it first.",
    "对话中有一条后来的消息还没有智能体读过，请先阅读。",
  ],
  "staff-wanted": [
    "An agent asks for a person to take this conversation over: {reason}",
    "智能体请求人工接手此对话：{reason}",
  ],
  "staff-has-it": [
    "{by} has taken this conversation over. No model answers until it is handed back.",
    "{by} 已接手此对话，交还之前模型不会回复。",
  ],
  "said-yes": ["Yes.", "是。"],
  "said-no": ["No.", "否。"],
  "review-plan": ["Run this plan?", "要执行此计划吗？"],
  "key-conflict": [
    '"{name}" was called for the key "{key}" at {at}, with different arguments or for someone else.',
    "“{name}”已在 {at} 针对业务键“{key}”调用过，但参数或发起人不同。",
  ],
  "key-cut-off": [
    '"{name}" was called for the key "{key}" at {at}, and was cut off.',
    "“{name}”曾在 {at} 针对业务键“{key}”调用，但中途中断。",
  ],
  "settle-conflict": [
    "Approve to perform this one as well, or reject it.",
    "可以仍然执行这一次，也可以驳回。",
  ],
  "outcome-unknown": ['"{name}" may or may not have taken effect.', "无法确定“{name}”是否已经生效。"],
  "settle-outcome": [
    "If it did, answer with its result. If not, approve to repeat it or reject to give it up.",
    "如已生效，请填写其结果；如未生效，可以重新执行，或驳回以放弃。",
  ],
  restored: [
    "The store was restored from a backup, which does not know what was done after it was taken.",
    "存储已从备份恢复，而备份中没有此后的操作记录。",
  ],
  "refused-after-cut-off": [
    "An attempt was cut off, and a later one was told: {cause}",
    "一次尝试中途中断，之后的尝试得到的回复是：{cause}",
  ],
  stuck: ['"{name}" is stuck: {cause}', "“{name}”无法继续：{cause}"],
  "stuck-at": ['"{name}" is stuck at {path}: {cause}', "“{name}”在 {path} 处无法继续：{cause}"],
  tokens: ["{count} tokens", "{count} Token"],
  "budget-spent": [
    '"{name}" has used {used} of {budget}, which leaves too little for the next call.',
    "“{name}”已用 {used}，预算为 {budget}，余额不够下一次调用。",
  ],
  "far-over-estimate": [
    '"{name}" has used {used}, far over its estimate.',
    "“{name}”已用 {used}，远超预估。",
  ],
  "let-it-go-on": ["Approve to let it go on.", "批准后将继续运行。"],
  "raise-budget": [
    "Approve to double the budget, or answer with a new total.",
    "追加预算会使预算翻倍，也可以另行设定总额。",
  ],
  "doubtful-answer": [
    'The answer of "{name}" rests on a doubtful result. Approve it as it is, or answer with another.',
    "“{name}”的答复依据了存疑的结果。可以直接采纳，也可以替换。",
  ],
  deadlock: [
    'The panel "{name}" has no agreement after {rounds} round(s). Answer with the result.',
    "评审组“{name}”经过 {rounds} 轮仍未达成一致，请裁定结果。",
  ],
  "choose-member": ["Who should take this request?", "该由谁处理这个请求？"],
  "declined-by": ['"{name}" declined it: {cause}', "“{name}”不受理：{cause}"],

  // Routing
  "same-member": ["It goes on with the conversation that this member had.", "延续该成员正在进行的对话。"],
  "only-candidate": ["It is the only candidate.", "它是唯一的候选。"],
  matched: ["Matched {rules}.", "命中{rules}。"],
  both: ["{first} and {second}", "{first}和{second}"],
  "by-tag": ['the tag "{tag}"', "标签“{tag}”"],
  "by-keyword": ['the keyword "{keyword}"', "关键词“{keyword}”"],
  "by-pattern": ["the pattern /{pattern}/", "正则 /{pattern}/"],
  taught: ["A person sent these very words there.", "相同的请求曾由人工分派到这里。"],
  "too-few-examples": ["It has too few examples to learn from.", "可供学习的示例太少。"],
  "classifier-late": ["The classifier was not ready in time.", "分类器未能及时就绪。"],
  "classifier-sure": ["The classifier is {percent}% sure.", "分类器的把握为 {percent}%。"],
  "classifier-unsure": [
    "The classifier is {percent}% sure, which is not enough.",
    "分类器的把握为 {percent}%，还不够。",
  ],
  "fits-but-weak": [
    '"{name}" fits best, but has lately failed more often than not.',
    "“{name}”最合适，但近期失败多于成功。",
  ],
  "no-bids": ["Nobody bid.", "无人竞标。"],
  "low-bids": ["No bid reaches a chance of {threshold}.", "没有竞标者的成功概率达到 {threshold}。"],
  bid: [
    '"{name}" bid {confidence}, on a record of {good} good and {bad} bad.',
    "“{name}”报出把握 {confidence}，过往表现为好 {good} 次、差 {bad} 次。",
  ],
  "priced-bid": [
    '"{name}" bid {confidence} at a cost of {cost}, on a record of {good} good and {bad} bad.',
    "“{name}”报出把握 {confidence}、费用 {cost}，过往表现为好 {good} 次、差 {bad} 次。",
  ],
  "chosen-by": ["Chosen by {by}.", "由 {by} 指派。"],
  "chosen-by-recording": ["Chosen by the recording.", "沿用录制中的选择。"],

  // Alerts, doubts and summaries
  "no-embeddings": ['"{name}" went without its embedding model.', "“{name}”未能使用其向量模型。"],
  "embeddings-late": ["It was not ready in time.", "它未能及时就绪。"],
  "costly-plan": [
    "The plan is estimated at {estimate} tokens, and {left} are left.",
    "计划预计需要 {estimate} Token，但只剩 {left}。",
  ],
  "over-estimate": [
    '"{name}" has used {tokens} tokens: over its estimate, and over 30% of the run\'s budget.',
    "“{name}”已用 {tokens} Token：超出预估，且超过本次运行预算的 30%。",
  ],
  "tool-failed": ['Its tool "{name}" failed.', "它的工具“{name}”调用失败。"],
  unsure: ["It said that it was unsure.", "它表示没有把握。"],
  stale: ["It failed, and this result from {at} stood in.", "调用失败，改用了 {at} 的结果。"],
  "settled-by": ["Settled by {by}.", "由 {by} 裁定。"],
  stubbed: ["Not really called.", "未实际调用。"],

  // What an answer lacks
  "not-allowed": [
    "Something that was asked for is not allowed, and was not done.",
    "有一项请求不被允许，因此没有执行。",
  ],
  "not-possible": ["Something that was asked for could not be done.", "有一项请求未能完成。"],
  "never-made": ["It was planned, and not carried out.", "这一步已列入计划，但没有执行。"],
  "not-taken-up": ["Nobody took up a part of the request.", "请求中有一部分无人处理。"],
  "out-of-rounds": [
    "The lead had more to do when its rounds ran out (limits.rounds).",
    "规划轮数已用完（limits.rounds），主管仍有工作未完成。",
  ],

  // Failures
  "rejected-by": ["Rejected by {by}: {reason}", "{by} 已驳回：{reason}"],
  undecided: ["Nobody decided in time.", "超时无人处理。"],
  "process-ended": ["Its process ended before a result was recorded.", "进程在记录结果之前已退出。"],
  "cancelled-in-flight": ["It was cancelled before a result was recorded.", "它在记录结果之前已被取消。"],
  withdrawn: ["The requester has withdrawn it. {reason}", "发起人已撤回。{reason}"],
  "already-waiting": [
    "It was not asked for again: the same call is already waiting, or has just been withdrawn.",
    "同样的操作已在等待处理，或刚被撤回，因此没有重复提交。",
  ],
  "task-cancelled": ["{path} was cancelled.", "{path} 已取消。"],
  "may-have-written": ["It may have taken effect all the same.", "但它仍可能已经生效。"],
  "premise-edited": [
    'It was not made, since a person changed the arguments of "{name}" before it. Ask for it again if it still holds.',
    "此前的“{name}”的参数已被人工修改，因此这一步没有执行。如仍有需要，请重新提出。",
  ],
  "timed-out": ["No result came within {ms} ms.", "{ms} 毫秒内没有得到结果。"],
  "no-signal": ['The signal "{signal}" did not come in time.', "未能按时收到信号“{signal}”。"],
  "no-callback": [
    '"{name}" accepted the task, and did not call back in time.',
    "“{name}”接受了任务，但没有按时回传结果。",
  ],
  "check-failed": ['"{name}" failed its checks: {reasons}', "“{name}”未通过检查：{reasons}"],
  "bad-reply": ['"{name}" gave no usable reply: {faults}', "“{name}”没有给出可用的回复：{faults}"],
  "too-many-turns": [
    '"{name}" had no result after {turns} turns (maxTurns).',
    "“{name}”经过 {turns} 轮仍没有结果（maxTurns）。",
  ],
  loop: [
    '"{name}" keeps calling "{tool}" with the same arguments and getting the same result.',
    "“{name}”反复用相同的参数调用“{tool}”，结果也始终相同。",
  ],
  "answer-needs": ["The answer needs {absent}, which is missing.", "答复需要 {absent}，但未能得到。"],
  "all-declined": [
    "Each member said that the request was for another.",
    "每位成员都表示该请求应由其他成员处理。",
  ],
  "no-valid-plan": ["The lead gave no valid plan: {faults}", "主管没有给出有效的计划：{faults}"],
  "no-valid-answer": ["The lead gave no valid answer: {faults}", "主管没有给出有效的答复：{faults}"],
  "no-answer": ["The lead has no answer.", "主管无法给出答复。"],
  "same-plan": ["The lead's new plan changes nothing.", "主管的新计划没有任何改动。"],
  "too-deep": [
    "Work was delegated more than {depth} levels deep (limits.depth).",
    "任务委派超过了 {depth} 层（limits.depth）。",
  ],
  filtered: ["The provider's content filter stopped the reply.", "回复被模型服务商的内容过滤拦截。"],
  "model-timed-out": [
    'Model "{name}" did not finish its reply within {ms} ms.',
    "模型“{name}”未能在 {ms} 毫秒内完成回复。",
  ],
  "model-stopped": ['The call to model "{name}" was stopped.', "对模型“{name}”的调用已停止。"],

  // What a requester is told in place of those. These quote nothing from inside the run.
  "plainly-rejected": ["A person decided against it.", "经人工审核，未予通过。"],
  "plainly-expired": ["What it was waiting for did not come in time.", "等待已超时。"],
  "plainly-over-budget": ["It has used up its budget.", "预算已用完。"],
  "plainly-forbidden": ["It needs a permission that the requester lacks.", "发起人缺少所需的权限。"],
  "plainly-cancelled": ["It was cancelled.", "已取消。"],
  "plainly-withdrawn": ["It was withdrawn.", "已撤回。"],
  "plainly-failed": ["Something went wrong on our side.", "系统出了点问题。"],
  "plainly-doubtful": ["Its result may be wrong or out of date.", "其结果可能有误或已过时。"],
  "plainly-waiting": ['"{name}" is waiting for a person.', "“{name}”正在等待人工处理。"],

  // How a run stands, for a chat, MCP or A2A client
  "run-failed": ["The run {id} failed ({failure}): {cause}", "运行 {id} 失败（{failure}）：{cause}"],
  "run-cancelled": ["The run {id} was cancelled.", "运行 {id} 已取消。"],
  "turn-withdrawn": ["The run {id} was withdrawn by a later message.", "运行 {id} 已被后来的消息撤回。"],
  "turn-replaced": [
    "The next message came straight after this one, and the run {by} answers both.",
    "下一条消息紧随其后，运行 {by} 会一并回复。",
  ],
  "turn-staff": [
    "This conversation is with our staff. They have your message, and will answer it.",
    "此对话已转由人工处理。您的消息已送达，工作人员会回复。",
  ],
  "staff-said": ["{by} (staff): {text}", "{by}（人工）：{text}"],
  "said-meanwhile": ["Meanwhile: {text}", "此外：{text}"],
  "run-blocked": [
    "The run {id} is blocked until an operator mends this: {cause}",
    "运行 {id} 已受阻，需由运维人员解决：{cause}",
  ],
  "run-running": ["The run {id} is still going.", "运行 {id} 仍在进行。"],
  "run-waiting": ["The run {id} is waiting.", "运行 {id} 正在等待。"],
  "for-signal": ['For the signal "{signal}".', "等待信号“{signal}”。"],
  "for-remote": ['For "{name}" to report back.', "等待“{name}”回传结果。"],
  "for-time": ["Until {until}.", "等到 {until}。"],
  "for-person": [
    "For {to}, who decides in Convoke's inbox and not here ({kind}): {ask}",
    "等待{to}在 Convoke 的“待办”中处理，此处无法处理（{kind}）：{ask}",
  ],
  "an-approver": ["an approver", "审批人"],
  "missing-from": ["Missing, from {member}: {cause}", "{member} 未完成：{cause}"],
  "doubt-from": ["In doubt, from {member}: {cause}", "{member} 的结果存疑：{cause}"],
  "chat-goes-on": [
    "Send any message here to see how it stands. For another request, begin a new chat.",
    "在此发送任意消息即可查看进展。如有其他请求，请开始新的对话。",
  ],

  // Refusals
  "retry-rejected": [
    "A person decided against this, so only an admin can retry it.",
    "此请求已被人工驳回，只有管理员可以重试。",
  ],
  "retry-blocked": ["Only an admin can retry a run that is blocked.", "运行已受阻，只有管理员可以重试。"],
  "ask-closed": ['The ask "{id}" is no longer open.', "事项“{id}”已关闭。"],
  "ask-approved": ['The ask "{id}" was already approved by {by}.', "{by} 已批准事项“{id}”。"],
  "ask-rejected": ['The ask "{id}" was already rejected by {by}.', "{by} 已驳回事项“{id}”。"],
  "ask-answered": ['The ask "{id}" was already answered by {by}.', "{by} 已答复事项“{id}”。"],
  "ask-expired": ['The ask "{id}" has expired.', "事项“{id}”已过期。"],
  "ask-unneeded": ['The ask "{id}" is no longer needed.', "事项“{id}”已无需处理。"],
  "ask-withdrawn": [
    "The requester has withdrawn the work that this ask was for: {reason}",
    "发起人已撤回此事项所涉的工作：{reason}",
  ],
  "not-addressed": [
    'This ask is for "{to}", which is neither this key\'s user nor one of its groups.',
    "此事项应由“{to}”处理，而这既不是此密钥的用户，也不是其所属的组。",
  ],
  "own-request": [
    "This ask comes from your own request, so someone else, or an admin, must decide it.",
    "此事项源自你本人的请求，须由他人或管理员处理。",
  ],
  "needs-role": ["This needs a key with the role {role}.", "此操作需要具有 {role} 角色的密钥。"],
  either: ["{first} or {second}", "{first} 或 {second}"],
  "no-such-run": ['There is no run "{id}" that this key may see.', "运行“{id}”不存在，或你的密钥无权查看。"],
  "no-such-ask": ['There is no ask "{id}" that this key may see.', "事项“{id}”不存在，或你的密钥无权查看。"],
  "no-such-thread": [
    'There is no thread "{id}" that this key may see.',
    "对话“{id}”不存在，或你的密钥无权查看。",
  ],
  "no-such-key": ['There is no key "{id}" that this key may see.', "密钥“{id}”不存在，或你的密钥无权查看。"],
  "no-such-agent": [
    'There is no agent "{id}" that this key may see.',
    "智能体“{id}”不存在，或你的密钥无权查看。",
  ],
  "rate-limited": [
    "This tenant is over its {count} requests a minute (server.requestsPerMinute).",
    "本租户的请求已超过每分钟 {count} 次的上限（server.requestsPerMinute）。",
  ],
  "not-set-up": [
    "The server is not set up to do that. Its log says why.",
    "服务的配置有误，原因见服务日志。",
  ],
  "cannot-check": ["The input cannot be checked just now. Try again.", "暂时无法检查输入，请重试。"],
  "shutting-down": ["The server is shutting down. Try again.", "服务正在关闭，请重试。"],
  "server-failed": ["The server failed. Its log says why.", "服务出错，原因见服务日志。"],
  "store-down": ["The store cannot be used just now. Try again.", "存储暂时不可用，请重试。"],
  "no-replica": ["No replica is healthy.", "没有正常的副本。"],
  "name-taken": ["The config has taken its name.", "其名称已被配置占用。"],
});

export type Slots<Text> = Text extends `${string}{${infer Slot}}${infer Rest}` ? Slot | Slots<Rest> : never;

type Pair = readonly [english: string, chinese: string];
type Unshared<Both extends Pair> = Exclude<Slots<Both[number]>, Slots<Both[0]> & Slots<Both[1]>>;

/** An entry fails to compile if it lacks a language, or if one language lacks a slot that the other has. */
function withSameSlots<const Table extends Record<string, Pair>>(
  table: Table & { [Code in keyof Table]: [Unshared<Table[Code]>] extends [never] ? unknown : never },
): Table {
  return table;
}
