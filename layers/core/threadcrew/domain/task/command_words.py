"""Whole messages that are commands, in each language. All of them work whatever the deployment's language.

Any other wording goes to a bot: code never guesses what a sentence means.
"""

from threadcrew.domain.people.codes import CODE
from threadcrew.domain.task.questions import CHANGEABLE, Kind, offering

ROSTER_WORDS = {"add": "添加机器人", "remove": "移除机器人", "enable": "启用机器人", "disable": "停用机器人"}
SEARCH_WORD = "搜索机器人"
SCHEDULE_WORDS = {"pause": "暂停定时任务", "resume": "恢复定时任务", "delete": "删除定时任务"}
SNOOZE_WORDS = ("snooze", "稍后提醒", "推迟提醒")
TRIGGER_WORDS = {"pause": "暂停触发器", "resume": "恢复触发器", "delete": "删除触发器", "secret": "触发器密钥"}
CREW_WORDS = {"show": "查看团队", "change": "修改团队", "delete": "删除团队"}
CONNECTION_WORDS = {"add": "添加连接", "end": "断开连接", "reset": "重置连接", "confirm": "确认连接"}
SAVE_WORDS = ("save as", "保存为", "另存为")

COMMANDS = {
    "stop": (
        *("stop", "stop it", "please stop", "stop the task", "stop this task", "stop the current task"),
        *("停止", "停下", "停止任务", "停止当前任务", "终止当前任务"),
    ),
    "continue": (
        *("continue", "resume", "continue the task", "continue the previous task", "resume the task"),
        *("继续", "继续任务", "继续之前任务", "继续之前的任务"),
    ),
    "status": ("status", "task status", "状态", "任务状态", "当前进度"),
    "delete_room": ("delete this room", "archive this room", "删除这个房间", "删除此房间"),
    "help": ("help", "帮助", *(f"bots {verb}" for verb in ROSTER_WORDS)),
    "bots": ("bots", "机器人列表"),
    "bots_search": ("bots search", SEARCH_WORD),
    "schedules": (
        *("schedules", "reminders", "my reminders", *(f"schedules {verb}" for verb in SCHEDULE_WORDS)),
        *("定时任务", "定时任务列表", "提醒列表", *SCHEDULE_WORDS.values()),
    ),
    "triggers": ("triggers", *(f"triggers {verb}" for verb in TRIGGER_WORDS), "触发器列表", *TRIGGER_WORDS.values()),
    "crews": ("crews", "saved crews", *(f"crews {verb}" for verb in CREW_WORDS), "团队列表", *CREW_WORDS.values()),
    "connections": (
        *("connections", "my connections", *(f"connections {verb}" for verb in CONNECTION_WORDS)),
        *("连接列表", "我的连接", *CONNECTION_WORDS.values()),
    ),
    "memories": ("memories", "记忆列表"),
    "memories_mine": ("my memories", "我的记忆"),
    "forget_me": ("forget me", "forget everything about me", "忘记我", "删除我的记忆"),
    "remember": ("remember", "记住"),
    "forget": ("forget", "忘记"),
    "link": ("link", "关联"),
    "login": ("login", "log in", "sign in", "登录"),
    "unlink_me": ("unlink me", "取消我的关联"),
    "unlink": ("unlink", "取消关联"),
}

# What follows "remember" is no fact for everyone if it asks, is about its author, or opens like a request. Without a
# colon, it also has to be one plain statement.
_ASKS = r"？|\?\s|\?\Z"
_OF_ONESELF = (
    r"(?<![./\w])(?<!phase )(?<!part )(?<!type )(?:i(?:['’]|\s+[*_]*(?-i:[a-z]))|(?:im|me|my|mine|myself)\b(?!\.\w))"
    r"|我(?!们|方|司|国)"
)
_OPENS_A_REQUEST = r"\W*(?:not\s+)?to\s|先|帮|请"
_OPENS_A_RULE = r"(?:that|when|how|what|why|who|where|which|don['’]?t|do\s+not|always|never)\b|[要别]|不要|记得|以后"
_GOES_ON = (
    r"\n|```|(?<!\bdr)(?<!\bm[rs])(?<!\bmrs)[.!;:]\s+\S|,\s|[。！；：，]\s*\S"
    r"|\b(?:please|then|you|your|this)\b|[你您]|然后|这个"
    r"|\b(?:and|so)\s+(?:write|draft|make|create|give|tell|send|show|list|find|explain|sum\w*|review|check|fix)\b"
)
_FACT = (
    rf"(?:remember\s*:|记住[:：]|(?:remember(?:\s+that)?\s|记住[，,\s])(?!\s*(?:{_OPENS_A_RULE})|.*(?:{_GOES_ON})))"
    rf"(?!\s*(?:{_OPENS_A_REQUEST})|.*(?:{_ASKS}|{_OF_ONESELF}))\s*(.*\S)"
)
NATIVE_FACT = r"remember\s+(?:that\s+)?(.*\S)"
"""The native command saves any words as a fact, since it cannot be meant as a request."""

_CREW = r"[`\"“「]?[@＠]?([\w-]{1,60})[`\"”」]?[.。!！]?"
SAVE_UNSPACED = r"(?:保存为|另存为)([a-z0-9_-]{1,40}|\w{1,6})[.。]?"
"""Chinese needs no space before a name. Such words are a command only where there is a plan or a report."""

SNOOZED_ID = r"\b[0-9][0-9a-z]{11}\b"
SNOOZE_UNITS = {
    "minutes": "minutes?|mins?|m|分钟",
    "hours": "hours?|hrs?|h|个?小时",
    "days": "days?|d|天",
    "weeks": "weeks?|w|周",
}
SNOOZE_LENGTH = rf"(?P<count>[0-9]{{1,4}}|an?|one|一)\s*(?P<unit>{'|'.join(SNOOZE_UNITS.values())})|tomorrow|明天"

# These take something after them: the first group of each pattern.
WITH_TEXT = {
    "remember": _FACT,
    "forget_memory": r"(?:forget\s+|忘记\s*)`?([0-9a-f]{8,10})`?[.。]?",
    "bots_search": rf"(?:bots\s+search\s|{SEARCH_WORD}[:：\s])\s*(.*\S)",
    "crews_save": rf"(?:save\s+as\s|(?:保存为|另存为)(?:[:：\s]|(?=[`“「@＠])))\s*{_CREW}",
    **{f"crews_{verb}": rf"(?:crews?\s+{verb}\s|{CREW_WORDS[verb]})\s*{_CREW}" for verb in ("show", "delete")},
    "crews_change": rf"(?:crews\s+change\s|{CREW_WORDS['change']}(?=[\s@＠`]|[\w-]{{1,40}}[:：]))\s*`?[@＠]?(\w.*)",
    **{
        f"connections_{verb}": rf"(?:connections?\s+{verb}\s|{words})\s*`?([a-z0-9_-]{{1,40}})`?[.。]?"
        for verb, words in CONNECTION_WORDS.items()
    },
    **{
        f"triggers_{verb}": rf"(?:triggers\s+{verb}\s|{words})\s*`?([a-z0-9_-]{{1,40}})`?[.。]?"
        for verb, words in TRIGGER_WORDS.items()
    },
    "link": rf"(?:link|关联)\s+`?({CODE})`?",
    **{
        f"bots_{verb}": rf"(?:bots\s+{verb}\s|{words})\s*[@＠]?([\w-]{{1,40}}(?:\.[a-z0-9-]{{1,24}})?)[.。]?"
        for verb, words in ROSTER_WORDS.items()
    },
    **{
        f"schedules_{verb}": rf"(?:schedules?\s+{verb}\s|{words})\s*`?([0-9a-z]{{1,20}})`?[.。]?"
        for verb, words in SCHEDULE_WORDS.items()
    },
    "schedules_snooze": (
        rf"(?:(?:schedules?\s+)?(?:{'|'.join(SNOOZE_WORDS)})(?:\s+it)?)"
        rf"((?:\s+`?{SNOOZED_ID}`?)?(?:\s*(?:(?:for|until|till)\s+|到)?(?:{SNOOZE_LENGTH}))?)[.!。！]?"
    ),
}
WITH_NUMBER = {"forget": r"(?:forget\s+|忘记\s*)#?([0-9]{1,4})[.。]?"}
REDO_WORDS = ("redo", "重做")
"""How a redo begins. `redo_words.py` has the rest."""
CHANGE_WORDS = ("change", "修改")
CHANGE = rf"(?:{'|'.join(CHANGE_WORDS)})\s*`?([0-9][0-9a-z]{{11}})(?![0-9a-z])`?[\s:：,，]*(\S.*)"

NATIVE = {
    "ask": "Ask the crew",
    "help": "What you can say",
    "bots": "This room's bots, or search other deployments'. Owners: add, remove, enable or disable one",
    "status": "Your tasks here",
    "stop": "Stop your task",
    "continue": "Go on with your paused task",
    "schedules": "Your schedules here. Pause, resume or delete one",
    "remember": "Save a fact for all bots. In a private room, only for you there",
    "forget": "Drop a fact by its number, or a memory of you by its id",
    "memories": "The saved facts, and what is remembered of you",
    "connections": "Your own accounts at tools. Add, end, reset or confirm one",
    "link": "Link your identities, or use a code",
    "login": "Your link to the web chat",
}
"""The commands that are registered with each platform as native ones, and their descriptions."""

# These are commands only where a question of a kind that they fit is open: "delete" never runs a plan.
_YES_OR_NO = offering("yes")
ANSWERS: tuple[tuple[str, tuple[Kind, ...], tuple[str, ...]], ...] = (
    ("yes", _YES_OR_NO, ("yes", "ok", "go ahead", "confirm", "是", "好", "好的", "确认")),
    ("yes", ("design",), ("create", "create it", "创建")),
    ("yes", ("contract",), ("build", "build it", "构建", "开始构建")),
    ("yes", ("revision",), ("apply", "应用")),
    ("yes", ("schedule",), ("schedule", "schedule it", "启用")),
    ("yes", ("plan",), ("run", "run it", "运行", "执行", "开始")),
    ("yes", ("next_bot",), ("add", "加入")),
    ("yes", ("files",), ("send", "发送")),
    ("yes", ("budget",), ("raise", "raise the budget", "提高预算")),
    ("yes", ("delete_room", "delete_bot"), ("delete", "删除")),
    ("no", _YES_OR_NO, ("no", "不", "不要")),
    ("no", tuple(kind for kind in offering("no") if kind not in ("next_bot", "files")), ("cancel", "取消")),
    ("no", ("next_bot",), ("skip", "跳过")),
    ("no", ("files",), ("go on without", "不发送")),
    ("always", ("share",), ("always", "always in this room", "始终允许")),
    ("resend", ("connect",), ("send me a new link", "new link", "新链接")),
    ("change", CHANGEABLE, CHANGE_WORDS),
    ("approve", ("approval",), ("approve", "批准")),
    ("allow", ("approval",), ("allow", "allow for this task", "本任务内允许")),
    ("deny", ("approval",), ("deny", "拒绝")),
)

PARTS = {
    number: (
        *(f"{ask} part {name}" for ask in ("send only", "only send", "send", "resend") for name in (number, english)),
        *(f"{ask}第{name}部分" for ask in ("只发", "只发送", "重发") for name in (number, chinese)),
    )
    for number, english, chinese in ((1, "one", "一"), (2, "two", "二"), (3, "three", "三"))
}
