import pytest

from tests.unit.domain.text.model_samples import REASONED
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import (
    opens_think,
    without_possible_reasoning,
    without_reasoning,
    without_reasoning_of_each,
)
from threadcrew.domain.text.unfinished_text import showable

ANSWER = "The ferry leaves at noon. Be early."
OPENED = [
    "PRIVATE PRIVATE\n</think>\n\n{}",
    "PRIVATE PRIVATE.</think>{}",
    "PRIVATE PRIVATE\n<channel|>{}",
    "PRIVATE PRIVATE</mm:think>{}",
    "PRIVATE PRIVATE<|close|>think<|sep|><|open|>response<|sep|>{}",
]
OPENS = """
    deepseek-ai/DeepSeek-R1-0528 deepseek-r1:14b us.deepseek.r1-v1:0 DeepSeek-R1-Distill-Llama-8B-Q4_K_M.gguf
    deepseek/deepseek-r1-distill-qwen-32b:free Qwen/QwQ-32B qwen3:30b-a3b-thinking-2507-q4_K_M Qwen/Qwen3.5-27B
    qwen3.6:35b Qwen/Qwen3-Next-80B-A3B-Thinking MiniMaxAI/MiniMax-M2.1 minimax.minimax-m2 zai-org/GLM-4.7-Flash
    z-ai/glm-5 moonshotai/Kimi-K3 nemotron-3-nano:30b allenai/Olmo-3-7B-Think
"""
DOES_NOT_OPEN = """
    meta-llama/Llama-3.3-70B-Instruct llama3.2 llama3.1:8b-instruct-q8_0 us.meta.llama3-3-70b-instruct-v1:0
    /models/Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf meta-llama/llama-4-scout meta.llama3-8b-instruct-v1:0
    google/gemma-3-27b-it gemma3n:e4b google_gemma-3-12b-it-IQ4_XS.gguf google.gemma-3-4b-it functiongemma
    mistralai/Mistral-Small-3.2-24B-Instruct-2506 mistral-small3.2:24b mixtral:8x7b magistral-medium-latest
    mistral.mistral-7b-instruct-v0:2 Qwen/Qwen2.5-Coder-7B-Instruct-AWQ qwen3:8b Qwen/Qwen3-30B-A3B
    hf.co/unsloth/Qwen3-4B-Instruct-2507-GGUF:UD-Q4_K_XL qwen.qwen3-coder-480b-a35b-v1:0 openai/gpt-oss-120b
    gpt-oss:20b openai.gpt-oss-20b-1:0 gpt-oss-120b-mxfp4-00001-of-00003.gguf HuggingFaceTB/SmolLM2-1.7B-Instruct
    smollm2-1.7b-instruct-f16.gguf deepseek-ai/DeepSeek-V3-0324 z-ai/glm-4.6 moonshotai/Kimi-K2-Instruct-0905 phi4
    claude-sonnet-4-5-20250929 global.anthropic.claude-haiku-4-5-20251001-v1:0 anthropic/claude-opus-4.8
    amazon.nova-lite-v1:0 arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-2-lite-v1:0 gpt-5.6 o4-mini
    gpt-4o-mini-2024-07-18 google/gemini-2.5-flash
"""
UNKNOWN = """
    m default nvidia/Llama-3.3-Nemotron-Super-49B-v1.5 deepcogito/cogito-v1-preview-llama-8B Hermes-4-Llama-3.1-70B
    Llama-3.1-8B-Instruct-Reasoning gemma-3-12b-it-thinking Dolphin3.0-R1-Mistral-24B gpt-5-distill-qwen3-4b
    claude-3.7-sonnet-reasoning-gemma3-12B microsoft/Phi-4-reasoning qwen3 qwen3:30b qwen3:4b Qwen3_5-9B Qwen3.5-0.8B
    Qwen3-4B-2507 deepseek-ai/DeepSeek-V3.1 deepseek/deepseek-chat-v3.1 deepseek.v3-v1:0 deepseek-v3-2 deepseek-v4
    google/gemma-4-31B-it gemma4:e4b MiniMax-M3 kimi-k2-5 glm-4-7 llama5 qwen4:8b
"""


@pytest.mark.parametrize("name", OPENS.split())
def test_a_template_that_opens_the_reasoning_is_known_by_its_models_name(name):
    assert opens_think(name) is True


@pytest.mark.parametrize("name", DOES_NOT_OPEN.split())
def test_so_is_one_that_does_not(name):
    assert opens_think(name) is False


@pytest.mark.parametrize("name", UNKNOWN.split())
def test_a_fine_tune_a_later_release_and_a_model_with_a_switch_are_unknown(name):
    assert opens_think(name) is None


@pytest.mark.parametrize("opens", [True, False, None])
@pytest.mark.parametrize("form", REASONED.values(), ids=REASONED)
def test_a_block_at_the_start_is_removed_whatever_the_model(form, opens):
    assert strip_protocol(without_reasoning(form.format(ANSWER), opens)) == ANSWER


@pytest.mark.parametrize(
    ("form", "opens"),
    [*((form, opens) for form in REASONED.values() for opens in (True, False)), *((form, True) for form in OPENED)],
)
def test_no_beginning_of_a_reply_shows_anything_but_its_answer(form, opens):
    reply = form.format(ANSWER)
    shown = {showable(without_reasoning(reply[:end], opens, is_whole=False)) for end in range(len(reply) + 1)}
    assert [each for each in shown if not ANSWER.startswith(each)] == []
    assert "The ferry leaves" in shown or "<final>" in form


@pytest.mark.parametrize("form", OPENED)
def test_a_reply_that_begins_inside_its_reasoning_loses_all_up_to_the_first_closing_tag(form):
    answer = "Close it with </think> and go on."
    assert without_reasoning(form.format(answer), True) == answer


def test_without_its_closing_tag_it_is_an_answer_only_if_it_is_whole():
    assert [without_reasoning(ANSWER, True, is_whole=is_whole) for is_whole in (True, False)] == [ANSWER, ""]


@pytest.mark.parametrize(
    "reasoning", ["PRIVATE\n</think>\n\n", "PRIVATE\n```py\nx\n</think>\r\n", "PRIVATE\n<channel|>"]
)
def test_of_an_unknown_model_a_closing_tag_counts_as_its_template_writes_it(reasoning):
    assert without_reasoning(reasoning + ANSWER, None) == ANSWER
    assert without_reasoning(reasoning + ANSWER, False) == reasoning + ANSWER


@pytest.mark.parametrize("opens", [False, None])
@pytest.mark.parametrize(
    "text",
    [
        "Wait. The last line should be: </think> Then restart it.",
        "先别上线。</think>是缺少的标签。",
        "</think> ends the reasoning.",
        "Add this:\n```\n</think>\n```\nThen restart.",
        "Add this:\n\n    </think>\n\nThen restart.",
        "Add this:\n> </think>\nThen restart.",
        "The template has `<think>` and lacks\n</think>\nat its end.",
        "It writes\n<think>\nits thoughts\n</think>\nand then answers.",
        "First.\n</tool_call>\nSecond.",
        "First.\n</thinking>\nSecond.",
        "First.\n<thinking>\nSecond.",
        'Here.\n<attach name="a.jinja">\n</think>\n</attach>',
        "analysisResult is null, because nothing sets it.",
        "analysis of the word assistantfinal shows two words.",
    ],
)
def test_a_tag_anywhere_else_deletes_nothing(text, opens):
    assert strip_protocol(without_reasoning(text, opens)) == text


def test_a_reply_that_may_be_continued_keeps_its_trailing_white_space():
    assert without_reasoning("<think>a</think>\nOne.\n\n", False, is_whole=False) == "One.\n\n"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("<think>PRIVATE</think>Looking.\n\n<think>\nPRIVATE\n\nPRIVATE</think>\nDone.", "Looking.\n\nDone."),
        ("PRIVATE\n</think>\nLooking.\n\nPRIVATE\n</think>\n\nDone.", "Done."),
        ("They ask what <think> means. PRIVATE\n</think>\n\nA tag.", "A tag."),
        ("It writes <think>this</think>first.", None),
        ("PRIVATE.</think>Looking.\n\nPRIVATE\n</think>Done.", "Done."),
        ('It ends at "</think>" (</think>), not at `</think>`.', None),
        ("First.\n\n<thinking>\nSecond.", None),
        ("```\n\n<think>a</think>\n```\n\nIt ends at </think> there.", None),
    ],
)
def test_joined_messages_each_lose_their_reasoning(text, left):
    assert without_reasoning_of_each(without_possible_reasoning(text)) == (left or text)
