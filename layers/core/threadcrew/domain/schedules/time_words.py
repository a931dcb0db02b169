"""Finds the English and Chinese words that may say when a job is to be done. A model decides whether they do."""

import re

_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_SHORT_DAY = r"(?:mon|tues?|wed|thu|thurs?|fri|sat|sun)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_UNIT = r"(?:min|minute|hr|hour|day|week|fortnight|month|quarter|year)s?"
_PART = r"(?:morning|afternoon|evening|night|weekday|workday|weekend)s?"
_REGULARLY = r"(?:hourly|daily|nightly|(?:bi)?weekly|fortnightly|(?:bi)?monthly|quarterly|yearly|annually|regularly)"
_DATE = r"\d\d?(?:st|nd|rd|th)"
_ENGLISH = (
    rf"(?:every|each|next|coming) (?:\S{{1,20}} ){{0,3}}(?:{_UNIT}|{_PART}|{_SHORT_DAY}|{_MONTH}|{_DATE})",
    rf"(?:in|after) (?:\S{{1,20}} ){{1,3}}{_UNIT}|(?:in|after|every) \d{{1,3}} ?(?:[mhdw]|{_UNIT})|from now",
    rf"(?:once|twice|times) (?:an?|per) {_UNIT}|{_REGULARLY}|everyday|periodically",
    rf"{_DAY}s?|(?:on|this) {_SHORT_DAY}|^{_SHORT_DAY}|tomorrow|tonight|overnight|later|noon|midnight",
    rf"(?:this|on|at|the) {_PART}|weekdays|weekends|(?:start|beginning|end|day) of (?:the |this )?{_UNIT}",
    r"at \d\d?|\d\d?(?:[:.]\d\d)? ?[ap]\.?m|(?<!:)\d\d?:\d\d(?!:)|o['\u2019]clock",
    r"at (?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)",
    rf"{_MONTH}\.? (?:\d\d?|{_DATE})|(?:\d\d?|{_DATE}) (?:of )?{_MONTH}|on the {_DATE}|on \d{{1,4}}[-/.]\d\d?",
    r"remind|reminder|schedule",
)
_NUMBER = r"[\d〇零一二两兩三四五六七八九十半几幾]{1,4} ?"
_WEEK = r"(?:周|週|星期|礼拜|禮拜)"
_SPAN = rf"[个個]?半?(?:分钟|分鐘|小时|小時|钟头|天|日|{_WEEK}|月|季度|年|工作日)"
_CHINESE = (
    rf"[每隔下][隔逢]? ?(?:{_NUMBER})?{_SPAN}|每[逢早晚]|天天|{_NUMBER}{_SPAN}[以之]?[后後]|[过過]{_NUMBER}{_SPAN}",
    rf"{_WEEK}[一二三四五六日天末1-7]|工作日|明[天日早晚年]|[后後]天|今[晚夜]|[月年][底初末]",
    rf"(?:[上中下]午|[早晚]上|傍晚|凌晨|今天) ?{_NUMBER}[点點时時]|\d ?[点點]|{_NUMBER}[点點][半钟鐘整]",
    rf"{_NUMBER}[号號]|月 ?{_NUMBER}日|提醒|定[时時期]|稍[后後]|待[会會]|晚[点點些]|今天(?:[中下]午|晚上)",
)
_TIME = re.compile("|".join((rf"\b(?:{'|'.join(_ENGLISH)})\b", *_CHINESE)), re.ASCII)
_ONLY_A_SUBJECT = re.compile(
    rf"\b(?:(?:last|since|for|about) (?:{_DAY}|tomorrow|tonight)\b|(?:{_DAY}|tomorrow|tonight)['\u2019]s"
    rf"|(?:the|this|last|our) {_REGULARLY}|{_REGULARLY}-)|(?<![早晚])上[个個]?{_WEEK}"
    rf"|(?<![每个個])(?:{_WEEK}.|明天)的(?=[^\d早晚上中下])",
    re.ASCII,
)
"""Times that say what a job is about, as in "last Friday" and "the weekly report"."""


def names_a_time(words: str) -> bool:
    return _TIME.search(_ONLY_A_SUBJECT.sub("…", " ".join(words.lower().split()))) is not None
