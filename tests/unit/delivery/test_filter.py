import pytest

from threadcrew.delivery.filter import Filter
from threadcrew.domain.messages.posts import Answer, Section
from threadcrew.platforms import PLATFORMS


class AsMarkdown:
    def render(self, markdown, live, people):
        return [markdown]


def filtered(text, secrets=()):
    return Filter(PLATFORMS["web"], AsMarkdown(), "en", secrets).answer(Answer("writer", (Section(text),)))[0].text


@pytest.mark.parametrize(
    "text",
    [
        "<think>PRIVATE</think>The answer.",
        "<THINKING type='x'>PRIVATE ```</Thinking>\n\nThe answer.",
        "<think>PRIVATE<final>The answer.</final>",
        '<tool_call>{"name": "PRIVATE"}</tool_call>The answer.<|im_end|>',
        "<|channel|>analysis<|message|>PRIVATE<|end|>"
        "<|start|>assistant<|channel|>final<|message|>The answer.<|return|>",
        "<|channel>thought\nPRIVATE\n<channel|>The answer.",
        'The answer.[TOOL_CALLS]search[ARGS]{"query": "PRIVATE"}',
        "The answer.<｜end▁of▁sentence｜>",
        "The\x1b answer\x00.",
    ],
)
def test_protocol_and_reasoning_are_removed(text):
    assert filtered(text) == "The answer."


@pytest.mark.parametrize(
    "text",
    [
        "Strip `<think>…</think>` first.",
        "```xml\n<think>an example</think>\n@channel\n```",
        "Such models write a <think> tag first.",
        "Such models write a </think> tag last.",
        "Hold on. The prompt ends too early: </think> Mend that first.",
        "Before.\n</think>\nAfter.",
        "Before.\n</tool_call>\nAfter.",
        "Before.\n<thinking>\nAfter.",
        "Fill in the <reasoning>why</reasoning>element.",
        "Write to team@here.example, or see https://example.com/@channel.",
        "Ask the task-force about sk-learn-is-a-library-of-note.",
        'DeepSeek wraps its reasoning in "<think>" tags. Strip them.',
        "模型会先输出<think>标签，然后以</think>结束。",
        "It goes between <thinking> and </thinking> tags, and ends at </think>.\n\nDone.",
        "- ```xml\n  <think>an example</think>\n  ```",
        "```md\n<think>an example</think> @channel\n- ```sh\n```",
        "> ```\n> <think>an example</think> @channel\n>\n> ```",
        "> - ```\n>   <think>an example</think> @channel\n>\n>   ```",
        "1. ~~~\n   <think>an example</think> @channel\n   - ~~~\n   ~~~",
        "For example:\n\n    <think>\n    an example",
        "The file starts with `-----BEGIN OPENSSH PRIVATE KEY-----`. Convert it.",
        "See https://example.com/sk-hynix-announces-3q24-financial-results/ for anything.",
        "Reply with NO_REPLY to stay silent.",
    ],
)
def test_what_only_looks_like_them_stays(text):
    assert filtered(text, ["anything"]) == text


@pytest.mark.parametrize(
    "secret",
    [
        "xoxb-1234567890-abcdefghij",
        r"xoxb\-1234567890\-abcdefghij",
        "123456789:AA" + "b" * 33,
        "sk-proj-" + "A1" * 20,
        "ghp_" + "a" * 36,
        "AKIA" + "A" * 16,
        "tcw_" + "a" * 43,
        "-----BEGIN RSA PRIVATE KEY-----\n" + "A" * 64 + "\nabc=\n-----END RSA PRIVATE KEY-----",
        "one_that_we-know",
        r"one\_that\_we-know",
    ],
)
def test_secrets_are_redacted_in_code_too(secret):
    assert filtered(f"Use {secret} or `{secret}`.", ["one_that_we-know", ""]) == "Use [redacted] or `[redacted]`."


@pytest.mark.parametrize("text", ["> ```\n> a\n\n{}\n\n```\nb\n```", "- ```\n  a\n- {}\n- ```\n  b\n  ```"])
def test_a_code_block_ends_with_its_quote_or_list_item(text):
    assert "@everyone" not in filtered(text.format("@everyone"))
