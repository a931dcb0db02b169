"""Each built function on Python 3.13, with nothing on the path but its code, its layers and the runtime client."""

import json
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from tests.artifacts.builds import FUNCTIONS
from tests.documents import saved
from tests.fakes.providers import APIS, FakeModels
from threadcrew.domain.bots.trials import Trial
from threadcrew.domain.files.conversions import Conversion
from threadcrew.domain.files.jobs import Convert, ConverterReply, ConverterRequest
from threadcrew.domain.files.made_files import Made, Order, Part
from threadcrew.platforms import PLATFORMS

PROBES = Path(__file__).parent / "probes"
SAMPLES = {sample.stem: (function, sample) for function in FUNCTIONS.values() for sample in function.samples}

# What no import statement of ours names.
IMPORTED_BY_NAME = {
    "ingress": [f"threadcrew.platforms.{name}.inbound" for name, platform in PLATFORMS.items() if platform.webhooks],
    "deliver": [f"threadcrew.platforms.{name}.outbound" for name in PLATFORMS],
    "converter": ["threadcrew.documents.child"],
    "model": ["genai_prices", "genai_prices.data"],
}


@pytest.mark.parametrize(("function", "sample"), SAMPLES.values(), ids=SAMPLES)
def test_a_built_function_answers_its_sample_under_the_runtime_client(runtime, function, sample):
    reply = runtime.invoke(function, json.loads(sample.read_text())) or {}
    assert reply.get("statusCode", 200) in {"preview": (404,), "peers": (400,)}.get(function.name, (200, 401))
    assert not reply.get("batchItemFailures")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_all_that_a_function_may_import_later_comes_from_its_own_layers(runtime, name):
    found = runtime.run(FUNCTIONS[name], PROBES / "import_everything.py", *IMPORTED_BY_NAME.get(name, []))
    assert found["version"] == [3, 13]
    assert Path(found["files"]["handler" if name == "web" else "threadcrew"]).is_relative_to(runtime.build)
    borrowed = [file for file in found["files"].values() if file and "site-packages" in file]
    # requests prefers simplejson where there is one, and the runtime client brings it on Lambda too, with its hooks.
    assert [file for file in borrowed if "simplejson" not in file and "snapshot_restore_py" not in file] == []


def test_the_model_function_gets_an_answer_from_each_provider(runtime):
    """The SDKs put off imports of their own until a request."""
    with FakeModels() as models:
        configs = [json.dumps(models.config(api)) for api in APIS]
        answers = runtime.run(FUNCTIONS["model"], PROBES / "ask_models.py", *configs)
    assert len(answers) >= 3
    assert set(answers) == {"writer answers: hello"}


def test_the_model_function_works_after_snapstarts_hooks(runtime):
    with runtime.started(FUNCTIONS["model"], AWS_LAMBDA_INITIALIZATION_TYPE="snap-start") as restored:
        trial = msgspec.convert(restored.invoke({"try_model": "default"}), Trial)
    assert trial.words is None


def test_the_deliver_function_renders_for_each_platform(runtime):
    """markdown-it imports without linkify, and misses it only when it parses."""
    rendered = runtime.run(FUNCTIONS["deliver"], PROBES / "render.py", "**See** https://example.com")
    assert ["example.com" in part for (part,) in rendered.values()] == [True] * len(PLATFORMS)


@pytest.mark.parametrize("name", ["lease.docx", "lease.pdf", "sales.xlsx", "photo.heic"])
def test_the_converters_child_process_finds_each_native_library_in_the_layers(runtime, name):
    request = msgspec.to_builtins(ConverterRequest(Convert(name), (saved(name),), ""))
    reply = msgspec.convert(runtime.invoke(FUNCTIONS["converter"], request), ConverterReply)
    conversion = msgspec.msgpack.decode(reply.result, type=Conversion)
    assert (conversion.problem, bool(conversion.text or conversion.image)) == (None, True)


@pytest.mark.parametrize("format_", ["xlsx", "docx"])
def test_the_converters_child_process_finds_the_writers_and_their_fonts_in_the_layers(runtime, format_):
    order = Order(format_, (Part(markdown="|地区|n|\n|-|-|\n|华东|1|"),), "bar")
    request = msgspec.to_builtins(ConverterRequest(order, (), ""))
    reply = msgspec.convert(runtime.invoke(FUNCTIONS["converter"], request), ConverterReply)
    assert b"media/image1.png" in msgspec.msgpack.decode(reply.result, type=Made).content


def test_a_function_without_one_of_its_layers_fails_here(runtime):
    function = FUNCTIONS["api"]
    with pytest.raises(AssertionError, match=r"init/error.*No module named"):
        runtime.invoke(replace(function, layers=function.layers[:1]), {})
