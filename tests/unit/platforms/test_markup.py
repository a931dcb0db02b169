import pytest

from threadcrew.platforms.slack import markup as slack
from threadcrew.platforms.telegram import markup as telegram

CASES = {
    "styles": (
        "**bold** *italic* ~~gone~~ `a < b`",
        "*bold* _italic_ ~gone~ `a &lt; b`",
        "<b>bold</b> <i>italic</i> <s>gone</s> <code>a &lt; b</code>",
    ),
    "heading": ("# Title\ntext", "*Title*\n\ntext", "<b>Title</b>\n\ntext"),
    "lists": ("- a\n  - b\n\n3. c", "• a\n    • b\n\n3. c", "• a\n    • b\n\n3. c"),
    "quote": ("> a\n> b\n\nc", "> a\n> b\n\nc", "<blockquote>a\nb</blockquote>\n\nc"),
    "code": ("```py\nx = 1\n```", "```\nx = 1\n```", '<pre><code class="language-py">x = 1</code></pre>'),
    "table": ("|名|n|\n|-|-|\n|abc|1|", "```\n名   n\n---  -\nabc  1\n```", "<pre>名   n\n---  -\nabc  1</pre>"),
    "chinese": ("这是**重点**内容", "这是\u200b*重点*\u200b内容", "这是<b>重点</b>内容"),
    "file name": ("run setup.py", "run setup.py", "run setup.py"),
    "image": ("![a](https://e.com/a.png)", "<https://e.com/a.png|a>", '<a href="https://e.com/a.png">a</a>'),
    "ping as a link": ("[x](!channel)", "x (!channel)", "x (!channel)"),
    "person as a link": ("[x](tg://user?id=1)", "x (tg://user?id=1)", "x (tg://user?id=1)"),
    "ping as an entity": ("&lt;!here&gt;", "&lt;!here&gt;", "&lt;!here&gt;"),
    "sources": ("[1]: a.md\n[2]: b.md", "[1]: a.md\n[2]: b.md", "[1]: a.md\n[2]: b.md"),
    "pipes in a cell": ("|a|\n|-|\n|b || c|", "```\na\n------\nb || c\n```", "<pre>a\n------\nb || c</pre>"),
    "wide table": (
        "|Plan|Use|Link|\n|-|-|-|\n|A|For small teams that ship *often*|[x](https://e.com)|\n|B||",
        "*Plan: A*\n• Use: For small teams that ship _often_\n"
        "• Link: <https://e.com|x>\n\n*Plan: B*\n• Use: \n• Link: ",
        "<b>Plan: A</b>\n• Use: For small teams that ship <i>often</i>\n"
        '• Link: <a href="https://e.com">x</a>\n\n<b>Plan: B</b>\n• Use: \n• Link: ',
    ),
    "formula": (
        "So $x_1$:\n$$\na\n=\n- b\n$$\nDone",
        "So `x_1`:\n\n```\na\n=\n- b\n```\n\nDone",
        'So <code>x_1</code>:\n\n<pre><code class="language-latex">a\n=\n- b</code></pre>\n\nDone',
    ),
    "path with markers": (r"In C:\a\__pycache__, then", r"In `C:\a\__pycache__`, then", r"In C:\a\__pycache__, then"),
    "address in chinese": (
        "https://e.com/x，然后",
        "<https://e.com/x>，然后",
        '<a href="https://e.com/x">https://e.com/x</a>，然后',
    ),
    "bold in chinese": ("**注意：**请备份", "*注意：*\u200b请备份", "<b>注意：</b>请备份"),
    "not emphasis": ("2*3*4 in __init__.py", "2*3*4 in __init__.py", "2*3*4 in __init__.py"),
    "nothing but markup": ("```\n```", "```\n```", "```\n```"),
}


@pytest.mark.parametrize("case", CASES)
def test_markdown_is_rendered_for_each_platform(case):
    markdown, mrkdwn, html = CASES[case]
    assert (slack.render(markdown), telegram.render(markdown)) == ([mrkdwn], [html])


def test_text_that_is_nested_too_deeply_is_shown_as_it_is():
    assert "the point" in telegram.render("> " * 100 + "the point")[0]


def test_a_long_head_is_not_repeated_for_each_of_many_rows():
    table = f"|{'head ' * 2000}|b|\n|-|-|\n" + "|x|y|\n" * 500
    shown = "".join(telegram.render(table))
    assert (shown.count("head"), shown.count("y")) == (2000, 500)


@pytest.mark.parametrize(
    ("markdown", "can_stream"),
    [
        ("# Plan\n\n1. **One** costs $5\n1. `C:\\a\\.b`, 然后 https://e.com/x\n\n```\n$$\n```", True),
        ("这是**重点**内容", False),
        (r"C:\Users\sam\.ssh", False),
        ("$$\na\n=\nb", False),
        ("https://e.com/x查看", False),
        ("|a|b|\n|-|-|\n|1|2|", False),
    ],
)
def test_slack_is_left_to_render_only_what_it_reads_as_we_do(markdown, can_stream):
    assert slack.can_stream(markdown) == can_stream
