import pytest

from threadcrew.domain.text.topics import LONGEST_TOPIC, topic_of

BOTS = ("writer", "researcher", "translator.globex")


@pytest.mark.parametrize(
    "written",
    [
        "Open a room for spring sales",
        "Please create a new private channel called “spring sales”.",
        "set up a separate group to discuss spring sales",
        "open a room 'spring sales'",
        "Open a room with writer and researcher for spring sales",
        "@researcher, @translator.globex and @writer open a room: spring sales",
        "A room for spring sales",
        "New room: spring sales",
        "spring sales in a separate room",
        "spring sales with @writer",
        "researcher, writer: spring sales",
        '"spring  sales"\n',
    ],
)
def test_an_english_requests_wording_is_taken_off(written):
    assert topic_of(written, BOTS) == "spring sales"


@pytest.mark.parametrize(
    "written",
    [
        "建个群讨论春季销售",
        "请帮我建一个群，讨论一下春季销售。",
        "建群：春季销售",
        "拉个群叫「春季销售」",
        "开个房间 春季销售",
        "为春季销售建个群",
        "建一个关于春季销售的群",
        "建个春季销售群",
        "春季销售，单独开个房间",
        "＠writer @researcher建个群聊聊春季销售",
        "建个群，让 writer 和 researcher 一起讨论春季销售",
        "建个群聊春季销售",
        "《春季销售》",
    ],
)
def test_a_chinese_requests_wording_is_taken_off(written):
    assert topic_of(written, BOTS) == "春季销售"


@pytest.mark.parametrize(
    "topic",
    [
        "Room booking system",
        "Room for improvement",
        "Make room for growth",
        "Open source licences",
        "Channel strategy for Asia",
        "Hiring a technical writer",
        "Writer and editor contracts",
        "Mail from sales@writer.example",
        "“Alpha” against “Beta”",
        ".NET migration",
        "建群功能设计",
        "开发者群体调研",
        "房间预订系统",
        "创建群组权限",
    ],
)
def test_a_topic_that_only_resembles_such_wording_stays_whole(topic):
    assert topic_of(topic, BOTS) == topic


def test_a_topic_is_cut_after_the_wording_has_gone():
    assert topic_of("Open a new room for " + "x" * 5000, ()) == "x" * LONGEST_TOPIC


def test_a_long_list_of_names_that_can_be_read_in_many_ways_does_not_hang():
    assert topic_of("@a and " * 40 + "sales", ("a", "and")) == "and sales"
