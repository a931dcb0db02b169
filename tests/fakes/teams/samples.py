"""The content of messages in Teams, as fields of an activity, each with the words that a reader sees."""

from tests.fakes.teams.people import SCHEMA, US, account, mention_entity, mention_span


def rich(markup, *attachments, **fields):
    return {"attachments": [{"contentType": "text/html", "content": markup}, *attachments], **fields}


def card(kind, **content):
    return {"contentType": f"application/vnd.microsoft.card.{kind}", "content": content}


_SMILE = "https://statics.teams.cdn.office.net/evergreen-assets/smile.png"
_BUILD = [
    {"type": "TextBlock", "text": "Build 41 failed"},
    {"type": "TextBlock", "text": "HIDDEN", "isVisible": False},
    {"type": "ColumnSet", "columns": [{"items": [{"type": "FactSet", "facts": [{"title": "By:", "value": "Bo"}]}]}]},
    {"type": "RichTextBlock", "inlines": ["See ", {"type": "TextRun", "text": "it", "selectAction": {"url": "u"}}]},
    {"type": "Table", "rows": [{"cells": [{"items": [{"type": "TextBlock", "text": "cell"}]}]}]},
    {"type": "Input.ChoiceSet", "label": "Retry?", "choices": [{"title": "Now", "value": "1"}]},
    {"type": "Image", "url": "https://ci.example/g.png", "altText": "trend"},
    {"type": "Chart.Donut", "data": []},
]
_LOG = {"type": "Action.OpenUrl", "title": "Log", "url": "https://ci.example/41"}

CONTENT = {
    "styles and links": (
        rich('<p><b>Bold </b><i>it</i> <s>no</s> <code>x</code><br><a href="https://a.example/?a&amp;b">here</a></p>'),
        "**Bold** *it* ~~no~~ `x`\nhere (https://a.example/?a&b)",
    ),
    "typed address": (rich('<p><a href="http://a.example">a.example</a></p>'), "a.example"),
    "lists": (
        rich('<h2>Plan</h2>\n<ol start="3">\n<li>one<ul><li>inner</li></ul></li>\n<li>two</li></ol>'),
        "## Plan\n3. one\n  - inner\n4. two",
    ),
    "code": (
        rich('<codeblock class="Python"><code>if a &lt; b:<br>&nbsp; &nbsp; <span>go()</span></code></codeblock>'),
        "```python\nif a < b:\n    go()\n```",
    ),
    "table": (
        rich("<figure><table><tbody><tr><th>A</th><td><p>b|c</p></td></tr><tr><td>1</td><td></td></tr></table>"),
        "| A | b\\|c |\n| --- | --- |\n| 1 |  |",
    ),
    "typed quotation": (rich("<blockquote><p>one</p><p>two</p></blockquote><p>so</p>"), "> one\n> two\nso"),
    "emoji and a GIF": (
        rich(
            f'<p>ok <img itemtype="{SCHEMA}/Emoji" src="{_SMILE}" alt="🙂"><emoji id="like" alt="👍"></emoji>'
            f'<img itemtype="{SCHEMA}/Giphy" src="https://giphy.example/1.gif" alt="A cat"></p>',
            {"contentType": "image/*", "contentUrl": _SMILE},
            {"contentType": "image/*", "contentUrl": "https://giphy.example/1.gif"},
        ),
        "ok 🙂👍[GIF: A cat]",
    ),
    "mentions": (
        rich(
            f"<p>{mention_span('Threadcrew')}&nbsp;ask {mention_span('Bob', 1)} in {mention_span('Ops', 2)}</p>",
            entities=[
                mention_entity(US),
                mention_entity(account("bob")),
                {"type": "mention", "mentioned": {"id": "19:o@thread.tacv2", "name": "Ops", "type": "channel"}},
            ],
        ),
        "ask @Bob in #Ops",
    ),
    "plain text": (
        {"text": "<at>Bob</at> is 1 < 2 &amp; <at>Eve</at>?", "entities": [mention_entity(account("bob"))]},
        "@Bob is 1 < 2 &amp; <at>Eve</at>?",
    ),
    "adaptive card": (
        rich('<attachment id="1"></attachment>', card("adaptive", type="AdaptiveCard", body=_BUILD, actions=[_LOG])),
        "Build 41 failed\nBy: Bo\nSee it (u)\n| cell |\n| --- |\n[Field: Retry? (Now)]\n[unreadable: image] trend\n"
        "[unreadable: Chart_Donut]\n[Button: Log (https://ci.example/41)]",
    ),
    "link preview": (
        {"attachments": [card("thumbnail", title="Docs", text="How", tap={"type": "openUrl", "value": "https://d"})]},
        "Docs\nHow\nhttps://d",
    ),
    "code snippet": (rich("<p>see</p>", card("codesnippet", language="Go")), "see\n[unreadable: codesnippet]"),
    "picture that did not come": (
        rich(f'<p>see<img itemtype="{SCHEMA}/AMSImage" src="https://us-api.asm.skype.com/1"></p>'),
        "see\n[unreadable: image]",
    ),
    "channel's file": (
        rich("<p>see</p>", {"contentType": "reference", "contentUrl": "https://c.sharepoint.com/a", "name": "a"}),
        "see\n[unreadable: file]",
    ),
    "deep nesting": (rich("<div>" * 100 + "deep" + "</div>" * 100 + "<p>after</p>"), "deep\nafter"),
}
