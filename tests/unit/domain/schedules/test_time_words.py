import pytest

from threadcrew.domain.schedules.time_words import names_a_time

FOR_LATER = """Every Monday, report|each weekday morning|every other week|every 15 min|every second Tuesday|Mondays
on Friday, deploy|Fri: deploy|report daily|send me a weekly digest|twice a day|tomorrow|tonight|next month|in two hours
in half an hour|in 20m|3 days from now|at 9|5pm|17:30 deploy|at noon|on the 15th|on March 3|3rd of March|on 2027-03-01
on weekdays|at the end of the month|remind me to call|do it later|this evening|schedule a report|EVERY\u00a0DAY
每周一写报告|每天总结|每隔两小时检查|每个工作日|每 15 分钟|周五部署
下星期三|明天发|今晚部署|两小时后|半小时以后|下午三点|9点发
3月5日|15号发布|月底结账|提醒我打电话|定时备份|每週一|下个月|每周一的例会前发议程"""
PLAIN = """fix the build|check every file|summarise last Friday's incidents|draft the agenda for Friday
the weekly report
what changed since Monday?|write tomorrow's agenda|look at this|may I see it?|he sat in the sun|run weekly-report
look at line 9|修复构建|检查每个文件|总结上周五的事故|给我三点建议|写周报|写明天的议程|快一点"""


@pytest.mark.parametrize(("examples", "expected"), [(FOR_LATER, True), (PLAIN, False)], ids=["later", "plain"])
def test_words_that_may_say_when_are_told_from_plain_requests(examples, expected):
    assert [each for each in examples.replace("\n", "|").split("|") if names_a_time(each) is not expected] == []
