"""Reduces a model's name for a task room to its topic. Models often echo the request's wording around it."""

import re
from collections.abc import Collection

LONGEST_TOPIC = 60

_PLACE = r"(?:group chat|chat room|room|channel|group|thread|topic|chat)"
_KIND = r"(?:(?:new|separate|private|dedicated|task|project|working|discussion)\s+)"
_ABOUT = r"(?:\s*:|\s+(?:for|about|on|called|named|titled|to discuss|to work on|to|and)\b|\s*(?=[\"“'‘]))"
_PLEASE = r"(?:(?:please|can you|could you|let['’]s)[\s,]+)*"
_PLACE_ZH = r"(?:群聊|群组|讨论组|讨论群|工作群|房间|频道|话题|群)"
_KIND_ZH = r"(?:(?:新|单独|独立|专门|私密|私有|任务|项目)的?)*"
_MAKE_ZH = r"(?:新建|创建|建立|开设|新开|另开|建|开|拉)"
_PLEASE_ZH = r"(?:请你?|麻烦你?|帮我们?|帮忙|给我们?|单独)*"
_ONE_ZH = r"(?:一?个|一?间)"
_OPEN_ZH = rf"{_MAKE_ZH}{_ONE_ZH}?{_KIND_ZH}{_PLACE_ZH}"
_FOR_ZH = r"(?:(?:用来|用于|来|一起|专门)?(?:讨论|聊聊|聊)(?:一下)?|用来|用于|来做|关于|名叫|叫做|叫|名为|主题[是为])"

_WORDINGS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_PLEASE}(?:open|create|make(?! room)|start|set up|spin up)\s+(?:an?\s+)?{_KIND}*{_PLACE}{_ABOUT}(.+)",
        rf"(?:in\s+)?(?:an?\s+{_KIND}*|{_KIND}+){_PLACE}(?:{_ABOUT}|,)(.+)",
        r"(?:room|channel|topic)(?:\s*:|\s+(?:called|named)\b|\s+for(?=\s+the\b))(.+)",
        rf"(.+?),?\s+in\s+(?:an?\s+{_KIND}+|its own\s+){_PLACE}",
        rf"{_PLEASE_ZH}(?:为|给|就|针对|围绕)(.+?){_OPEN_ZH}吧?",
        rf"{_PLEASE_ZH}{_MAKE_ZH}{_ONE_ZH}{_FOR_ZH}(.+?)的?{_KIND_ZH}{_PLACE_ZH}",
        rf"{_PLEASE_ZH}{_OPEN_ZH}[\s，,]*(?:{_FOR_ZH}|[：:，,\s]|(?=[“「『《\"]))(.+)",
        rf"{_PLEASE_ZH}{_MAKE_ZH}{_ONE_ZH}{_KIND_ZH}{_PLACE_ZH}(.+)",
        rf"{_PLEASE_ZH}{_MAKE_ZH}{_ONE_ZH}(.+?)的?{_PLACE_ZH}",
        rf"(.+?)[\s，,]+{_PLEASE_ZH}{_OPEN_ZH}吧?",
        r"(?:群名|房间名|主题|话题)[：:](.+)",
        r"[\"“]([^\"“”]+)[\"”]|['‘](.+)['’]|「([^」]+)」|『([^』]+)』|《([^》]+)》|`([^`]+)`|\*\*([^*]+)\*\*",
    )
)
"""Each matches a whole name, and captures the topic in it."""
_EDGES = " ,.:;!?，。：；！？、"


def topic_of(written: str, bots: Collection[str]) -> str:
    """Returns the topic without the request for a room, the bots that it addresses, and quotation marks around it."""
    topic, before = _without_bots(" ".join(written.split())[: 5 * LONGEST_TOPIC], bots), None
    while topic != before:
        before = topic = topic.strip(" ,，、:：").rstrip(_EDGES)
        if found := next(filter(None, (wording.fullmatch(topic) for wording in _WORDINGS)), None):
            topic = next(filter(None, found.groups()))
    return topic[:LONGEST_TOPIC].rstrip()


def _without_bots(text: str, bots: Collection[str]) -> str:
    """A name without an @ may be an ordinary word, so it goes only where it is listed as taking part."""
    name = rf"(?:{'|'.join(map(re.escape, sorted(bots, key=len, reverse=True))) or '(?!)'})(?![a-z0-9_-])"
    joint = r"(?:\s*[,，、&和与跟]\s*(?:and\s+)?|\s+and\s+|\s*)"
    named, mentioned = (rf"{at}{name}(?:{joint}{at}{name})*+" for at in ("[@＠]?", "[@＠]"))
    for pattern in (
        rf"\swith {named}(?=[.!]?$| (?:for|about|on|to) )",
        rf"(?:^|(?<=[，,群]))(?:让|请|叫上?)\s*{named}\s*(?:一起)?",
        rf"^{named}\s*[:：]",
        rf"(?<![a-z0-9]){mentioned}",
    ):
        text = re.sub(pattern, "", text, flags=re.IGNORECASE)
    return " ".join(text.split())
