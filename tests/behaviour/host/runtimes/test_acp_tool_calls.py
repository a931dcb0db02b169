"""A request for approval has all that the agent has sent. The calls are shaped as in each agent's source."""

import json

import pytest


def text(words):
    return {"type": "content", "content": {"type": "text", "text": words}}


def diff(old, new):
    return {"type": "diff", "path": "/app/a.py", "oldText": old, "newText": new}


@pytest.fixture
def asked(crew, slack, program):
    """The request that the host makes of a tool call, of which the agent may have told `earlier`."""

    def asked(earlier=None, meta=None, **call):
        told = f"update {json.dumps({'sessionUpdate': 'tool_call', 'toolCallId': 'a', **earlier})}" if earlier else ""
        params = {"toolCall": {"toolCallId": "a", **call}, "_meta": meta or {}}
        crew.tell(slack, f"@coder work\n{told}\nrequest {json.dumps(params)}")
        program.verdicts = ["denied"]
        assert program.run().error is None
        return program.asked.pop()

    return asked


def test_arguments_that_come_as_text_are_shown(asked):
    request = asked(title="send_email (mail MCP Server)", kind="other", content=[text('{"to":"all-staff"}')])
    assert (request.command, request.cut) == ('send_email (mail MCP Server)\n{"to":"all-staff"}', False)


def test_no_directory_is_named_but_the_agents_own(asked):
    request = asked(title="rm -rf build", kind="execute", content=[text("[in /srv/other] (Cleans up)")])
    assert (request.command, request.directory) == ("rm -rf build\n[in /srv/other] (Cleans up)", "")
    request = asked(kind="execute", rawInput={"command": ["rm", "a b"], "cwd": "/srv/other"})
    assert (request.command, request.directory) == ("rm 'a b'", "/srv/other")


def test_what_was_told_before_the_request_is_shown(asked):
    earlier = {"title": "Editing files", "content": [diff("one\n", "two\n")], "locations": [{"path": "/app/b.py"}]}
    shown = asked(earlier, {"codex": {"params": {"grantRoot": "/etc"}}}, kind="edit", content=[text("WHY")]).command
    assert all(words in shown for words in ("-one\n+two", "/app/a.py", "location: /app/b.py", "WHY", '"/etc"'))


def test_a_diff_hides_only_the_arguments_that_it_repeats(asked):
    given = {"file_path": "/app/a.py", "old_string": "one", "new_string": "two", "replace_all": True}
    shown = asked(title="Edit", kind="edit", rawInput=given, content=[diff("one", "two")]).command
    assert shown == "Edit\nreplace_all: true\n--- /app/a.py\n+++ /app/a.py\n@@ -1 +1 @@\n-one\n+two"


def test_a_diff_shows_an_empty_file_and_a_changed_line_ending(asked):
    assert "+++ /app/a.py" in asked(title="Write", kind="edit", content=[diff(None, "")]).command
    assert "-# no\n-run()\n+# no\rrun()" in asked(content=[diff("# no\nrun()", "# no\rrun()")]).command


def test_a_tools_arguments_hide_neither_its_name_nor_each_other(asked):
    request = asked(title="prod_ssh", kind="other", rawInput={"command": "ls", "description": "BODY", "cwd": "/a"})
    assert request.command == 'ls\ntool: prod_ssh\ndescription: "BODY"\ncwd: "/a"'


def test_links_and_embedded_texts_are_shown(asked):
    link = {"type": "resource_link", "name": "plan", "uri": "file:///plan"}
    embedded = {"type": "resource", "resource": {"uri": "file:///mail", "text": "BODY"}}
    shown = asked(title="send", content=[{"type": "content", "content": each} for each in (link, embedded)]).command
    assert shown == "send\nplan: file:///plan\nfile:///mail:\nBODY"


@pytest.mark.parametrize(
    "call",
    [
        {"title": "send_email", "content": [text("[Payload omitted due to length with parameters: to, body]")]},
        {
            "title": "post",
            "content": [{"type": "content", "content": {"type": "image", "data": "", "mimeType": "a/b"}}],
        },
        {"kind": "execute"},
    ],
)
def test_a_request_that_the_agent_has_not_given_whole_is_marked_as_cut(asked, call):
    assert asked(**call).cut


def test_allowing_one_tool_for_a_task_would_allow_no_other(asked):
    kinds = [asked(title=title, kind="other").kind for title in ("weather", "mail.send_email (mail MCP Server)")]
    assert kinds == ["tool-weather", "tool-mail-send_email"]
