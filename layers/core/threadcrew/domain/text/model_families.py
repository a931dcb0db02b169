"""The markup of each family of models, as its chat template writes it. Every string here is a regular expression."""

from collections.abc import Iterable
from typing import NamedTuple

from threadcrew.domain.text import call_syntax
from threadcrew.domain.text.call_syntax import MINIMAX_TAG, json_calls, json_object, named, parameters, python_calls


class Block(NamedTuple):
    """The markup around a block of reasoning."""

    opens: str
    closes: str
    bare: str = ""
    """The block's end, exactly as it is written by a chat template that may open the block itself."""
    is_plain_text: bool = False
    """Whether an ordinary answer could begin like the block, so that only its end identifies it."""


class CallForm(NamedTuple):
    opens: str
    """The start of a call: enough of it to tell a call from a stray tag."""
    read: call_syntax.Reader
    closes: str = ""
    section: tuple[str, str] | None = None
    """The tags around all of a reply's calls. Models leave them out at times."""
    is_code: bool = False
    """Whether the form is an ordinary code block unless it names a tool that the model was offered."""
    first_word: str = ""
    """A plain word that begins `opens` and may be followed by a space. Streaming holds the text back from there."""


class Family(NamedTuple):
    reasoning: tuple[Block, ...] = ()
    calls: tuple[CallForm, ...] = ()
    headers: tuple[str, ...] = ()
    """The markup that may come before a reply's text."""
    tokens: tuple[str, ...] = ()
    """The special tokens that may follow a reply's text."""


def any_of(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def _tag(name: str, bare: str = "") -> Block:
    return Block(rf"(?i:<{name}(?:\s[^<>]{{0,200}})?>)", f"(?i:</{name}>)", bare)


def _alone(tag: str) -> str:
    return rf"(?m:^{tag}[ \t\r]*+$)"


_NAME = r"[\w.-]{1,128}"
_KEY = r'(?P<key>[^<>"\n]{1,128})'
_PREFIX = r"(?:｜DSML｜ ?|[a-z]{1,20}:)?"
_HERMES_SECTION = "<tool_call>", "</tool_call>"
_GEMMA_CALL = named(f"({_NAME})", call_syntax.gemma_object)
_CHANNEL = r"(?:<\|channel\|>)?(?:commentary|analysis)"

FAMILIES = {
    "several": Family(
        reasoning=(
            _tag("think", bare=_alone("</think>")),
            *map(_tag, ("thinking", "thought", "reasoning", "scratchpad", "seed:think", "tool_response")),
        ),
        headers=("<final>", r"</think>(?![ \t]++\S)", r"<\|im_start\|>assistant\n"),
        tokens=(r"</final>(?=\s*+\Z)", r"<\|im_start\|>assistant"),
    ),
    "Qwen, Hermes, SmolLM and MiniMax M1": Family(
        calls=(
            CallForm(r"""<tool_calls?>(?=\s*+(?:\[\s*+)?\{\s*+(?:["'}]|\Z))""", json_calls, "</tool_calls?>"),
            CallForm(
                rf"<function=(?={_NAME}>(?!\s*+\{{))",
                named(f"({_NAME})>", parameters(rf"<parameter={_KEY}>\n?", r"\n?</parameter>")),
                "</function>",
                _HERMES_SECTION,
            ),
        ),
    ),
    "Gemma": Family(
        reasoning=(Block(r"<\|channel>", r"<channel\|>", bare=r"(?m:^<channel\|>(?![ \t]))"),),
        calls=(
            CallForm(r"<\|tool_call>\s*+call:", _GEMMA_CALL, r"<tool_call\|>"),
            CallForm(r"<start_function_call>\s*+call:", _GEMMA_CALL, "<end_function_call>"),
            CallForm(r"```tool_code\n", python_calls, "```", is_code=True),
        ),
        headers=(r"<channel\|>(?![ \t])", r"(?:<start_of_turn>|<\|turn>)model\n"),
        tokens=("<(?:eos|end_of_turn|start_function_response)>", r"<(?:turn|channel)\|>", r"<\|tool_response>"),
    ),
    "DeepSeek": Family(
        calls=(
            CallForm(
                r"<｜tool▁call▁begin｜>(?=\s*+\w)",
                named(rf"(?:function<｜tool▁sep｜>)?({_NAME})\s*+(?:<｜tool▁sep｜>|```json)", json_object),
                r"(?:```\s*+)?<｜tool▁call▁end｜>",
                ("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
            ),
        ),
    ),
    "Claude, DeepSeek from V3.2 and MiniMax M2": Family(
        calls=(
            CallForm(
                f'<{_PREFIX}invoke name="',
                named(
                    f'({_NAME})">',
                    parameters(
                        f'<{_PREFIX}parameter name="{_KEY}"(?: string="(?:(?P<string>true)|false)")?>',
                        f"</{_PREFIX}parameter>",
                    ),
                ),
                f"</{_PREFIX}invoke>",
                (f"<{_PREFIX}(?:function_|tool_)?calls?>", f"</{_PREFIX}(?:function_|tool_)?calls?>"),
            ),
        ),
    ),
    "MiniMax M3": Family(
        reasoning=(_tag("mm:think", bare=_alone("</mm:think>")),),
        calls=(
            CallForm(
                f'{MINIMAX_TAG}<invoke name="',
                named(f'({_NAME})">', call_syntax.nested_elements),
                f"{MINIMAX_TAG}</invoke>",
                (f"{MINIMAX_TAG}<tool_call>", f"{MINIMAX_TAG}</tool_call>"),
            ),
        ),
        headers=("</mm:think>",),
        tokens=(r"\[e~\[", "<end_of_sentence>"),
    ),
    "Mistral": Family(
        reasoning=(Block(r"\[THINK\]", r"\[/THINK\]"),),
        calls=(
            CallForm(r"\[TOOL_CALLS\](?=\s*+(?:\[\s*+)?\{)", json_calls, first_word=r"\[TOOL_CALLS\]"),
            CallForm(
                r"\[TOOL_CALLS\](?=[A-Za-z_])", named(rf"({_NAME})(?:\[CALL_ID\]\w++)?(?:\[ARGS\])?", json_object)
            ),
        ),
        tokens=(r"(?:\A|(?<=[.!?。！？]))</s>(?=\s*+\Z)",),
    ),
    "gpt-oss": Family(
        reasoning=(
            Block(r"<\|channel\|>analysis(?! to=)", r"<\|end\|>|(?=<\|(?:start|channel)\|>)"),
            # A server that drops special tokens leaves only the names of the roles and channels.
            Block(
                r"analysis(?=[^\s.,:;_/-])",
                r"assistantfinal|(?=assistant(?:commentary|analysis)? to=)",
                is_plain_text=True,
            ),
        ),
        calls=(
            CallForm(
                rf"(?:assistant(?:{_CHANNEL})? |{_CHANNEL} |\A)to=(?:functions\.|(?=(?:browser|container)\.|python))",
                named(
                    rf"({_NAME}?)(?<![_.-])(?:{_CHANNEL})?\s*+(?:<\|constrain\|>\s*+)?(?:json|(?<= )code)?"
                    r"(?:<\|message\|>)?\s*+(?=\{)",
                    json_object,
                ),
                r"<\|call\|>",
                (r"<\|start\|>", r"<\|end\|>"),
                first_word=r"assistant(?:commentary|analysis)|\A(?:commentary|analysis) (?:t|to|to=\w++)?=?\Z",
            ),
        ),
        headers=(r"<\|start\|>assistant", r"<\|channel\|>(?:final|commentary)<\|message\|>", "assistantfinal"),
        tokens=(r"<\|start\|>assistant",),
    ),
    "Llama": Family(
        calls=(
            CallForm(r"<\|python_tag\|>(?=\s*+\{)", json_calls),
            CallForm(r"<\|python_(?:tag|start)\|>(?=\[?[\w.]{1,128}\()", python_calls),
            CallForm(rf"<function=(?={_NAME}>\s*+\{{)", named(f"({_NAME})>", json_object), "</function>"),
        ),
    ),
    "GLM": Family(
        calls=(
            CallForm(
                rf"<tool_call>(?={_NAME}\s*+(?:<arg_key>|</tool_call>))",
                named(f"({_NAME})", parameters(rf"<arg_key>{_KEY}</arg_key>\s*+<arg_value>", "</arg_value>")),
                "</tool_call>",
            ),
        ),
    ),
    "Kimi": Family(
        reasoning=(
            Block("◁think▷", "◁/think▷"),
            Block(r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>", _alone(r"<\|close\|>think<\|sep\|>")),
        ),
        calls=(
            CallForm(
                r"<\|tool_call_begin\|>(?=\s*+\w)",
                named(rf"(?:functions\.)?({_NAME})(?::\d++)?\s*+<\|tool_call_argument_begin\|>", json_object),
                r"<\|tool_call_end\|>",
                (r"<\|tool_calls_section_begin\|>", r"<\|tool_calls_section_end\|>"),
            ),
            CallForm(
                r'<\|open\|>call tool="',
                named(
                    rf'({_NAME})"(?: index="\d++")?<\|sep\|>',
                    parameters(
                        rf'<\|open\|>argument key="{_KEY}" type="(?:(?P<string>string)|\w++)"<\|sep\|>',
                        r"<\|close\|>argument<\|sep\|>",
                    ),
                ),
                r"<\|close\|>call<\|sep\|>",
                (r"<\|open\|>tools<\|sep\|>", r"<\|close\|>tools<\|sep\|>"),
            ),
        ),
        headers=(r"<\|open\|>response<\|sep\|>",),
        tokens=(r"<\|close\|>(?:response|message)<\|sep\|>",),
    ),
    "Nova": Family(
        calls=(
            CallForm(
                "<__function=",
                named(f"({_NAME})>", parameters(f"<__parameter={_KEY}>", "</__parameter>")),
                "</__function>",
                ("<tools>", "</tools>"),
            ),
        ),
    ),
}

BLOCKS = [block for family in FAMILIES.values() for block in family.reasoning]
CALL_FORMS = [form for family in FAMILIES.values() for form in family.calls]
REASONING_TAG = any_of(block.opens for block in BLOCKS if not block.is_plain_text)
HEADER = any_of(header for family in FAMILIES.values() for header in family.headers)
TOKEN = any_of([*(token for family in FAMILIES.values() for token in family.tokens), r"<[|｜][\w▁]{1,40}[|｜]>"])
