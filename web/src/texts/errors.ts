import { ApiError, type Schemas } from "../api/client";
import { locale, localised } from "../preferences/language";

/** By the API's code. Where there is none, the server's message is shown. */
const errors = localised<Record<string, string>>(
  {
    offline: "Threadcrew cannot be reached. Check your connection.",
    unavailable: "That did not go through. Try again.",
    bad_mention: "Someone you mentioned has left this room or changed their name. Edit the mention, and try again.",
  },
  {
    offline: "无法连接到 Threadcrew，请检查网络。",
    unavailable: "操作未成功，请重试。",
    bad_mention: "被提及的成员或机器人已不在此房间，或已改名。请修改后重试。",
    bad_address: "地址无效。请写成“账号@部署”的形式。",
    bad_bot_name: "机器人的名称是一个词，最多 40 个字母、汉字、数字、_ 或 -。",
    bad_document: "每份文档只能是一个文件。",
    bad_path: "文件名无效。请写成 notes/prices.md 这样的形式。",
    bad_skill: "每项技能都需要一个词的名称、描述和 SKILL.md。",
    body_too_large: "内容过长。",
    bot_name_taken: "已有同名的机器人，请换一个名称。",
    cannot_grant_access: "此令牌不能授予访问权限。",
    configured: "此安装由配置连接，请在配置中移除。",
    built_in_bot: "管家是内置的：不能删除，也没有名片和除审批人以外的使用规则。所有者可以在某个房间停用它。",
    configured_bot: "此机器人来自配置。请在配置中移除，或在此停用。",
    cross_site: "请求不是从本页面发出的，请刷新后重试。",
    empty: "消息需要包含文字或文件。",
    file_damaged: "文件在上传途中损坏，请重试。",
    file_too_large: "文件超过了大小上限。",
    first_owner: "不能对首位所有者执行此操作。",
    expired: "对方部署长时间没有接收。",
    invalid: "输入的内容无效。",
    invitation_void: "此邀请已失效。",
    is_a_mirror: "此房间属于另一个部署，我们的机器人不在其中。",
    link_spent: "此链接已过期或已被使用。",
    material_name_taken: "有两项技能或两份文档同名。",
    material_too_large: "有一项技能或一份文档过长。",
    may_not_search: "你无权搜索或添加其他部署的机器人。",
    name_needed: "请填写你的名字。",
    no_directory: "此部署没有对等部署。",
    no_route: "无法联系到对方部署。",
    no_such_bot: "没有这个机器人。",
    no_such_button: "该按钮已失效。",
    no_such_contents: "该文本已不再保留。",
    no_such_file: "该文件已不存在。",
    no_such_crew: "没有这个团队。",
    no_such_invitation: "该邀请已过期或已被撤回。",
    no_such_link: "该链接已被使用、撤回或已过期。",
    no_such_memory: "该记忆已不存在。",
    no_such_message: "该消息已不存在。",
    no_such_model: "配置中没有这个模型。",
    no_such_offer: "没有其他部署提供这个机器人。",
    no_such_peer: "没有这个部署。",
    no_such_person: "没有这位成员。",
    no_such_room: "该房间不存在，或你不是其成员。",
    no_such_route: "页面已过期，请刷新。",
    no_such_schedule: "没有这个定时任务。",
    no_such_sign_in: "该登录或令牌已不存在。",
    no_such_task: "没有这个任务。",
    no_such_tool: "配置中没有这个工具。",
    no_such_upload: "文件尚未上传完成，请重试。",
    no_such_version: "该版本已不再保留。",
    not_a_browser: "请在浏览器中登录后再执行此操作。",
    not_a_group: "只有群组可以邀请其他部署的成员。",
    not_a_site: "只有已打包的静态网站才能预览。",
    not_admitted: "你或生成此链接的人已不在相应的工作区、群组或身份提供方的允许范围内。",
    not_an_admin: "只有房间管理员可以执行此操作。",
    not_an_identity: "这不是有效的身份。请写成 slack:U012AB3CD、telegram:1234 或 discord:1234 这样的形式。",
    not_an_owner: "只有所有者可以执行此操作。",
    not_in_room: "你或该机器人已不在此房间。",
    not_linked: "该安装尚未连接。",
    not_with_a_bot: "只有与机器人的聊天才能分成多个对话。",
    not_your_message: "只有消息的作者可以执行此操作。",
    not_your_task: "只有任务的发起人或所有者可以执行此操作。",
    nothing_to_continue: "没有可以继续的任务。",
    nothing_to_stop: "没有可以停止的任务。",
    on_its_way: "它可能已经送达。",
    own_account: "不能对自己的账号执行此操作。",
    person_removed: "此人已被移除，请先恢复。",
    room_in_use: "此房间还有未完成的任务，请先停止或等待其完成。",
    room_is_fixed: "只有群组和任务房间可以更改。",
    runs_on_host: "此机器人在主机上运行，只能使用那里的智能体自带的模型、工具和资料。",
    shared_already: "所有房间都已有这条记忆。",
    signed_out: "你已退出登录。",
    site_unservable: "此网站超出了预览的限制，或其压缩包无法读取。",
    stale_version: "此机器人在此期间已被修改，操作未执行。",
    still_open: "任务仍需要这条消息。请先答复，或停止任务。",
    too_many_contacts: "联系人数量已达上限。",
    too_many_facts: "事实数量已达上限。",
    too_many_grants: "操作过于频繁，请稍后再试。",
    too_many_guests: "来自该部署的成员和邀请数量已达上限。",
    too_many_materials: "一次保存的新技能和新文档过多。",
    too_many_references: "此房间中其他部署的机器人已达上限。",
    too_many_members: "房间成员数量已达上限。",
    too_many_memories: "记忆数量已达上限，请先删除一条。",
    too_many_peers: "与此房间共享的部署数量已达上限。",
    too_many_rooms: "你加入的房间数量已达上限，请先退出一个。",
    too_many_tokens: "令牌数量已达上限，请先撤销一个。",
    too_much_knowledge: "文档的总长度超过了上限。",
    too_much_pending: "等待发送或发送失败的消息过多。",
    too_often: "发送过于频繁，请稍后再试。",
    unknown_person: "没有这个人。请从列表中选择，或输入已关联的工作区、服务器或聊天中的 ID。",
    unknown_peer: "没有这个对等部署。",
    unknown_room: "没有这个房间，或机器人不在其中。请从列表中选择，或输入已关联的工作区、服务器或聊天中的 ID。",
    unreadable_damaged: "文件已损坏，无法读取。",
    unreadable_encoding: "无法识别文件的文本编码。",
    unreadable_locked: "文件有密码保护，无法读取。",
    unreadable_no_text: "文件中没有文字，可能是扫描件。",
    unreadable_too_large: "文件过大，无法读取。",
    unreadable_too_slow: "读取文件耗时过长。",
    unreadable_type: "无法读取这种类型的文件。",
    unverified: "此账号所属的平台或身份提供方尚未确认该账号，请一分钟后重试。",
  },
);

/** What is wrong with a field, whether the page or the server has found it. Each stands under its field. */
export const rules = localised<Record<NonNullable<Schemas["Failure"]["rule"]>, (limit: string) => string>>(
  {
    required: () => "This cannot be empty.",
    too_long: (limit) => `This is too long. At most ${limit} characters are allowed.`,
    too_many: (limit) => `There are too many. At most ${limit} are allowed.`,
    too_small: (limit) => `This has to be at least ${limit}.`,
    too_large: (limit) => `This can be at most ${limit}.`,
    malformed: () => "This is not in the expected form.",
    unexpected: () => "The page is out of date. Reload it.",
  },
  {
    required: () => "此项不能为空。",
    too_long: (limit) => `内容过长，最多允许 ${limit} 个字符。`,
    too_many: (limit) => `数量过多，最多允许 ${limit} 项。`,
    too_small: (limit) => `不能小于 ${limit}。`,
    too_large: (limit) => `不能大于 ${limit}。`,
    malformed: () => "格式不正确。",
    unexpected: () => "页面已过期，请刷新。",
  },
);

export const lengths = localised(
  { tooLong: (length: string, most: string) => `${length} characters, but only ${most} are allowed.` },
  { tooLong: (length: string, most: string) => `共 ${length} 个字符，最多允许 ${most} 个。` },
);

export function explain(error: unknown): string {
  if (!(error instanceof ApiError)) return String(errors.unavailable);
  const { rule, limit } = error.fault;
  if (rule) return rules[rule](limit?.toLocaleString(locale.value) ?? "");
  return errors[error.code] ?? error.message.replaceAll("`", "");
}

/** The code may be another deployment's, and so the name of anything. */
export function explainProblem({ code, message }: Schemas["Problem"]): string {
  const known = errors[code];
  return typeof known === "string" ? known : message;
}
