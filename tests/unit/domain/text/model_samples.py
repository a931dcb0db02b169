"""Replies in each family's markup. Every call is of `note`, with `ARGUMENTS`, and all reasoning says PRIVATE."""

import json

OFFERED = {
    "note": {
        "type": "object",
        "properties": {"text": {"type": "string"}, "days": {"type": "integer"}, "tags": {"type": "array"}},
    }
}
ARGUMENTS = {"text": "PRIVATE, {a} < b", "days": 3, "tags": ["x", "y"]}

_JSON = json.dumps(ARGUMENTS)
_TEXT, _TAGS = ARGUMENTS["text"], json.dumps(ARGUMENTS["tags"])
_NAMED = json.dumps({"name": "note", "arguments": ARGUMENTS})
_PYTHON = f'note(text="{_TEXT}", days=3, tags={_TAGS})'
_M3 = "]<]minimax[>["


def _each(form):
    values = [("text", _TEXT, "string"), ("days", 3, "number"), ("tags", _TAGS, "array")]
    return "".join(
        form.format(key=key, value=value, type=kind, string=str(kind == "string").lower())
        for key, value, kind in values
    )


def _gemma(quote):
    return f"call:note{{days:3,tags:[{quote}x{quote},{quote}y{quote}],text:{quote}{_TEXT}{quote}}}"


def _invoke(section, prefix="", attribute=""):
    parameters = _each(f'<{prefix}parameter name="{{key}}"{attribute}>{{value}}</{prefix}parameter>\n')
    return f'<{section}>\n<{prefix}invoke name="note">\n{parameters}</{prefix}invoke>\n</{section}>'


_QWEN_XML = "<function=note>\n" + _each("<parameter={key}>\n{value}\n</parameter>\n") + "</function>\n</tool_call>"

MARKED_CALLS = {
    "Hermes": f"<tool_call>\n{_NAMED}\n</tool_call>",
    "Hermes, stopped at its closing tag": f"<tool_call>\n{_NAMED}\n",
    "SmolLM2": f"<tool_call>[{_NAMED}]</tool_call>",
    "Qwen Coder": f"<tool_call>\n{_QWEN_XML}",
    "Qwen Coder, without its first tag": _QWEN_XML,
    "Gemma 4": "<|tool_call>" + _gemma('<|"|>') + "<tool_call|><|tool_response>",
    "FunctionGemma": f"<start_function_call>{_gemma('<escape>')}<end_function_call><start_function_response>",
    "DeepSeek R1": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>note\n"
    f"```json\n{_JSON}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜><｜end▁of▁sentence｜>",
    "DeepSeek V3.1": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>note<｜tool▁sep｜>{_JSON}"
    "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "DeepSeek V3.2": _invoke("｜DSML｜function_calls", "｜DSML｜", ' string="{string}"'),
    "DeepSeek V4": _invoke("｜DSML｜tool_calls", "｜DSML｜", ' string="{string}"'),
    "DeepSeek V4.1": _invoke("｜DSML｜ calls", "｜DSML｜ ", ' string="{string}"'),
    "Mistral Nemo": f"[TOOL_CALLS] [{_NAMED}]</s>",
    "Mistral Small 3.2": f"[TOOL_CALLS]note[CALL_ID]a1b2c3d4e[ARGS]{_JSON}",
    "Magistral": f"[TOOL_CALLS]note[ARGS]{_JSON}",
    "MiniMax M1": f"<tool_calls>\n{_NAMED}\n</tool_calls>",
    "MiniMax M2": _invoke("minimax:tool_call") + "[e~[",
    "MiniMax M3": f'{_M3}<tool_call>\n{_M3}<invoke name="note">{_M3}<text>{_TEXT}{_M3}</text>{_M3}<days>3{_M3}</days>'
    f"{_M3}<tags>{_M3}<item>x{_M3}</item>{_M3}<item>y{_M3}</item>{_M3}</tags>{_M3}</invoke>\n{_M3}</tool_call>",
    "gpt-oss": f"<|start|>assistant<|channel|>commentary to=functions.note <|constrain|>json<|message|>{_JSON}<|call|>",
    "gpt-oss, recipient first": f"<|start|>assistant to=functions.note<|channel|>commentary json<|message|>{_JSON}",
    "gpt-oss, no special tokens": f"assistantcommentary to=functions.note json{_JSON}",
    "gpt-oss, no special tokens or space": f"assistantcommentary to=functions.notejson{_JSON}",
    "Llama 3.1": "<|python_tag|>" + json.dumps({"name": "note", "parameters": ARGUMENTS}) + "<|eom_id|>",
    "Llama 3.1, as a tag": f"<function=note>{_JSON}</function>",
    "Llama 4": f"<|python_start|>[{_PYTHON}]<|python_end|>",
    "GLM 4.6": "<tool_call>note\n"
    + _each("<arg_key>{key}</arg_key>\n<arg_value>{value}</arg_value>\n")
    + "</tool_call>",
    "GLM 4.7": "<tool_call>note" + _each("<arg_key>{key}</arg_key><arg_value>{value}</arg_value>") + "</tool_call>",
    "Kimi K2": "<|tool_calls_section_begin|><|tool_call_begin|>functions.note:0<|tool_call_argument_begin|>"
    f"{_JSON}<|tool_call_end|><|tool_calls_section_end|>",
    "Kimi K3": '<|open|>tools<|sep|><|open|>call tool="note" index="1"<|sep|>'
    + _each('<|open|>argument key="{key}" type="{type}"<|sep|>{value}<|close|>argument<|sep|>')
    + "<|close|>call<|sep|><|close|>tools<|sep|><|close|>message<|sep|>",
    "Nova": "<tools>\n<__function=note>\n"
    + _each("<__parameter={key}>{value}</__parameter>\n")
    + "</__function>\n</tools>",
    "Claude": _invoke("function_calls"),
}

_OPENAI = {"id": "c1", "type": "function", "function": {"name": "note", "arguments": _JSON}}
BARE_CALLS = {
    "arguments": _NAMED,
    "parameters": json.dumps({"type": "function", "name": "note", "parameters": ARGUMENTS}, indent=2),
    "OpenAI's": json.dumps(_OPENAI),
    "OpenAI's message": json.dumps({"tool_calls": [_OPENAI]}),
    "a list": f"[\n  {_NAMED}\n]",
    "a code block": f"```json\n{_NAMED}\n```\n",
    "a code block of no language": f"```\n[{_NAMED}]\n```",
    "with a token": f"{_NAMED}<|eot_id|>",
    "Llama 3.2": f"[{_PYTHON}]",
    "Gemma 3": f"```tool_code\nprint(default_api.{_PYTHON})\n```",
}
"""These are calls only while `note` is on offer."""

REASONED = {
    "DeepSeek and Qwen": "<think>\nPRIVATE `a` PRIVATE\n</think>\n\n{}",
    "twice": "\n<think>PRIVATE</think>\n<think>PRIVATE</think>{}<|im_end|>",
    "Nova": "<thinking> PRIVATE </thinking>\n{}",
    "gpt-oss on Bedrock": "<reasoning>PRIVATE</reasoning>{}",
    "Gemma 4": "<|channel>thought\nPRIVATE PRIVATE\n<channel|>{}<turn|>",
    "Magistral": "[THINK]PRIVATE PRIVATE[/THINK]{}",
    "MiniMax M3": "<mm:think>PRIVATE PRIVATE</mm:think>{}",
    "MiniMax M3, not thinking": "</mm:think>{}",
    "Kimi VL": "◁think▷PRIVATE PRIVATE◁/think▷{}",
    "Kimi K3": "<|open|>think<|sep|>PRIVATE PRIVATE<|close|>think<|sep|><|open|>response<|sep|>{}"
    "<|close|>response<|sep|><|close|>message<|sep|>",
    "gpt-oss": "<|channel|>analysis<|message|>PRIVATE PRIVATE<|end|>"
    "<|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "gpt-oss, no special tokens": "analysisPRIVATE PRIVATE.assistantfinal{}",
    "never closed": "<think>PRIVATE PRIVATE<final>{}</final>",
}
"""Each has a place for the answer."""
