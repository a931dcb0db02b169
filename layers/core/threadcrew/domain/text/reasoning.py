"""Takes a model's reasoning off the start of its reply."""

import re

from threadcrew.domain.text.literal_text import find_in_prose
from threadcrew.domain.text.model_families import BLOCKS, HEADER, REASONING_TAG, Block, any_of

_OPENS_THINK = re.compile(
    r"""deepseek[-.]?r1 | r1-distill | qwq | qwen-?3.*thinking | qwen-?3\.[5-9](?![-:](?:0\.8|2)b) | minimax-m2
    | glm-?(?:4\.7|5|z1) | kimi-k(?:2\.[5-9]|3) | nemotron-(?:3|nano-3) | olmo-?3.*think""",
    re.VERBOSE,
)
_PUBLISHER = r"""us|eu|apac|global|amazon|anthropic|google|huggingfacetb|meta|meta-llama|microsoft|minimaxai|mistral
    |mistralai|moonshotai|openai|qwen|zai|zai-org|deepseek-ai"""
_BEGINS_WITH_ITS_ANSWER = r"""
      llama-?(?:2|3(?:[.-][1-3](?!\w))?|4(?:-scout|-maverick)?)(?:-vision)?
    | gemma(?:-?(?:2|3n?))? | functiongemma | codegemma
    | (?:open-)?(?:mistral|mixtral|ministral|magistral|devstral|codestral|pixtral)
        (?:-(?:small|medium|large|nemo))?(?:-?[23](?:\.[12])?(?!\w))?
    | qwen-?2(?:\.5)?(?:-coder|-?vl)? | qwen-?3-coder(?:-next)? | qwen-?3(?:-next|-vl)?(?=.*instruct)
    | qwen-?3(?=[-:](?:0\.6|1\.7|8|14|32)b|-(?:4|30|235)b(?!.*2507))  # Ollama's other tags are thinking models
    | deepseek-(?:v3|chat)(?!-v3\.) | minimax-m1 | glm-?4(?:\.[56])?(?:-air)? | kimi-k2
    | gpt-oss(?:-\d+b-1:0)? | smollm[23]? | phi-?(?:3|3\.5|4)(?:-mini)?
    | claude(?:-(?:\d(?:\.\d)?|opus|sonnet|haiku)(?!\w))+ | nova(?:-2)?-(?:micro|lite|pro|premier)
    | (?:gpt-[3-6](?:\.\d)?o?|o[134]|gemini-\d(?:\.\d)?)(?:-(?:mini|nano|pro|flash|lite|codex))*"""
_SIZE_OR_RELEASE = r"""[ae]?\d+(?:[.x]\d+)?[bmket] | v\d+(?:[.:]\d+)? | \d{4}-\d\d-\d\d | \d{4,8} | of
    | instruct | it | chat | latest | preview | free | cloud | turbo | instant | versatile"""
_QUANTISATION = r"""i?q\d(?:-[01k])? | x{0,2}[sml] | nl | ud | (?:b?f|(?:mx|nv)?fp|int)\d+ | \d+bit
    | awq | gptq | gguf | mlx | qat | bnb"""
# The whole name has to be known: any other word in it may be that of a fine-tune, with a template of its own.
_DOES_NOT_OPEN_THINK = re.compile(
    rf"""(?:(?:{_PUBLISHER})[.-]){{0,3}} (?:{_BEGINS_WITH_ITS_ANSWER})
    (?:[-:.](?:{_SIZE_OR_RELEASE}|{_QUANTISATION})(?!\w))*+""",
    re.VERBOSE,
)
_LONGEST_NAME = 200

_HEADERS = re.compile(rf"\s*+(?:{HEADER}\s*+)*+")
_OPENING = re.compile(any_of(block.opens for block in BLOCKS))
_OPENED_BY_TEMPLATES = [block for block in BLOCKS if block.bare]
_TEMPLATES_OPENING = re.compile(any_of(block.opens for block in _OPENED_BY_TEMPLATES))
_CLOSING = re.compile(any_of(block.closes for block in _OPENED_BY_TEMPLATES))
_BARE_CLOSING = re.compile(any_of(block.bare for block in _OPENED_BY_TEMPLATES))
# No template writes a space, or an opening bracket or quote, before its closing tag.
_POSSIBLE_CLOSING = re.compile(rf"""(?<![ \t(“‘「（])(?<![ \t]["']){_CLOSING.pattern}""")
_OPENS_A_BLOCK = re.compile(rf"(?m:^)[ \t]*+{_TEMPLATES_OPENING.pattern}|{_TEMPLATES_OPENING.pattern}(?![\s,`])")
_OPENS_A_PARAGRAPH = re.compile(rf"(?<=\n\n){REASONING_TAG}")
_FINAL = re.compile("<final>")
TRIAL_TOKENS = (None, 2_048)
"""The token limit of each trial request in turn. The first may be cut off by a server's low default."""
MOST_MESSAGES = 32
"""The most messages that are separated in one text. Each costs a new search for code, so the rest is left as it is."""


def opens_think(model_name: str) -> bool | None:
    """Whether the model's chat template opens `<think>` itself, so that a reply begins inside its reasoning.

    None for a model that we do not know, and for one whose template does so only when a server switches it on.
    """
    name = re.sub(r"[_@\s]", "-", model_name.strip().lower().rpartition("/")[2])[:_LONGEST_NAME]
    if _OPENS_THINK.search(name):
        return True
    return False if _DOES_NOT_OPEN_THINK.fullmatch(name) else None


def depends_on_template(reply: str, *, is_whole: bool = True) -> bool:
    """Whether the reply reads differently if its template has opened the reasoning.

    For a whole reply to a trial request of our own, that proves that the template does. A reply to a person proves
    nothing, since they can ask for an answer with such a tag.
    """
    return without_reasoning(reply, True, is_whole=is_whole) != without_reasoning(reply, False, is_whole=is_whole)


def opens_think_by_trial(reply: str, *, is_cut_off: bool, reasons_apart: bool) -> bool | None:
    """Whether a trial's reply shows that the template opens `<think>`. None if it was cut off too early to tell."""
    if reasons_apart:
        return False
    return depends_on_template(reply) or (None if is_cut_off else False)


def without_reasoning(text: str, opens_think: bool | None, *, is_whole: bool = True) -> str:
    """Returns the reply from where its answer begins. An unfinished reply keeps its trailing white space.

    If `opens_think` is None, the rest of an unfinished reply may still be reasoning, and must not be shown.
    """
    opened = 0 if _OPENING.match(text.lstrip()) else _end_of_opened_block(text, opens_think, is_whole)
    answer = text[_start_of_words(text, opened, is_whole) :]
    return answer.rstrip() if is_whole else answer


def without_possible_reasoning(text: str) -> str:
    """Drops everything up to the last closing tag that may end reasoning, for an unknown model that cannot be tried.

    This is a guess, so people have to be told if it leaves something out.
    """
    closings = list(find_in_prose(_POSSIBLE_CLOSING, text, trusts_open_fence=False))
    if not closings or _OPENS_A_BLOCK.search(text, 0, closings[0].start()):
        return text
    return text[closings[-1].end() :]


def without_reasoning_of_each(text: str) -> str:
    """Drops the reasoning at the start of each of an agent's raw messages, which are joined by blank lines."""
    messages: list[str] = []
    text = without_reasoning(text, False)
    while len(messages) < MOST_MESSAGES and (opening := next(find_in_prose(_OPENS_A_PARAGRAPH, text), None)):
        if not re.compile(_block_at(text, opening.start()).closes).search(text, opening.end()):
            break
        messages.append(text[: opening.start()].rstrip())
        text = without_reasoning(text[opening.start() :], False)
    return "\n\n".join(filter(None, [*messages, text]))


def _end_of_opened_block(text: str, opens_think: bool | None, is_whole: bool) -> int:
    """Where the reasoning ends that the chat template has opened, or 0 if there is none."""
    if opens_think:
        closing = _CLOSING.search(text)
        return closing.end() if closing else 0 if is_whole else len(text)
    return _end_of_unopened_block(text) if opens_think is None else 0


def _end_of_unopened_block(text: str) -> int:
    closing = next(find_in_prose(_BARE_CLOSING, text, trusts_open_fence=False), None)
    return closing.end() if closing and not _TEMPLATES_OPENING.search(text, 0, closing.start()) else 0


def _start_of_words(text: str, position: int, is_whole: bool) -> int:
    """The position after any headers and blocks of reasoning that begin at `position`."""
    unclosed: set[Block] = set()  # or each of many such blocks would read to the end
    while opening := _OPENING.match(text, position := _past_headers(text, position)):
        block = _block_at(text, position)
        closing = None if block in unclosed else re.compile(block.closes).search(text, opening.end())
        if is_whole and not closing:
            if block.is_plain_text:
                break
            unclosed.add(block)
            closing = _FINAL.search(text, opening.end())
        position = closing.end() if closing else len(text)
    return position


def _past_headers(text: str, position: int) -> int:
    headers = _HEADERS.match(text, position)
    return headers.end() if headers else position


def _block_at(text: str, position: int) -> Block:
    return next(block for block in BLOCKS if re.compile(block.opens).match(text, position))
