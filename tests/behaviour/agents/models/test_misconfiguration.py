"""A wrong key or name pauses a task with what to mend, and `apply` sets it going again."""

import asyncio

import pytest

from tests.applying import apply
from tests.fakes.models import BROKEN, KEY, Refuse
from tests.simulation import BOTS, MODEL, PREVIEW_URL
from threadcrew.domain.task.effects import Advance, Dispatch, Wake
from threadcrew_infra.config.schema import Config
from threadcrew_infra.operations.model_checks import finding

WRONG_KEY = "a-wrong-key-of-some-length"


@pytest.mark.parametrize(("status", "key"), [(401, "api_key"), (403, "api_key"), (404, "base_url")])
def test_it_is_tried_once_more_and_then_pauses_with_what_to_mend(crew, web, use, api, status, key):
    use(api)
    crew.model.reply = status
    said = crew.tell(web, "hello")
    crew.wait(120)
    (text,) = web.texts(said)
    assert all(words in text for words in ("is paused", f"status {status}", "models.default", "threadcrew apply"))
    assert ("region" if api == "bedrock" else key) in text
    assert len(crew.model.calls) == 2


def test_a_key_that_was_changed_a_moment_ago_is_read_afresh(crew, web, use, server):
    model = use(api_key=WRONG_KEY)
    crew.tell(web, "warm up")
    crew.configure(models={"default": model | {"api_key": KEY}})
    crew.clock.now -= 30  # the model function still has the old settings
    crew.settle()
    assert web.posts[-1].text == "concierge answers: warm up"
    assert [request.headers["authorization"] == f"Bearer {KEY}" for request in server.requests] == [0, 0, 0, 1]


def test_once_apply_has_mended_it_those_tasks_go_on_and_no_others(crew, slack, use):
    model = use()
    crew.model.queue("editor", *[BROKEN] * 3)
    other = crew.tell(slack, "@editor paused for another reason")
    crew.wait(10)
    crew.configure(models={"default": model | {"api_key": WRONG_KEY}})
    tasks = [crew.tell(slack, "hello"), crew.tell(slack, "@researcher @writer a chain")]
    crew.configure(language="en", bots={name: bot | {"card": "New."} for name, bot in BOTS.items()})
    crew.wait(120)
    assert [crew.task(said).attempts for said in tasks] == [1, 1]
    crew.configure(models={"default": model})
    crew.settle()
    assert [crew.task(said).state for said in (*tasks, other)] == ["done", "done", "paused"]
    assert slack.texts(tasks[0])[1:] == ["concierge answers: hello"]


def test_a_change_that_does_not_mend_it_costs_one_more_try(crew, web, use):
    model = use(api_key=WRONG_KEY)
    said = crew.tell(web, "hello")
    crew.configure(models={"default": model | {"api_key": WRONG_KEY + "2"}})
    crew.wait(900)
    assert (crew.task(said).state, crew.task(said).attempts) == ("paused", 2)


def test_a_task_that_pauses_just_after_apply_has_looked_goes_on_too(crew, web, use):
    model = use(api_key=WRONG_KEY)
    said = crew.tell(web, "hello", hold=Dispatch)
    crew.settle(hold=(Advance, Wake))
    crew.configure(models={"default": model | {"api_key": KEY}})
    crew.settle()
    assert crew.task(said).state == "paused"
    crew.wait(60)
    assert web.texts(said)[-1] == "concierge answers: hello"


def test_giving_the_bot_another_model_mends_it_too(crew, web, use):
    models = {"default": use(), "broken": use(api_key=WRONG_KEY)}
    crew.configure(models=models, bots={"writer": {"model": "broken"}})
    said = crew.tell(web, "@writer hello")
    crew.configure(bots={"writer": {}})
    crew.settle()
    assert web.texts(said)[-1] == "writer answers: hello"


def test_a_current_openai_model_behind_the_older_api_names_the_key_that_mends_it(crew, web, use):
    model = use(name="gpt-6-luna")
    said = crew.tell(web, "hello")
    assert "`api`, which this model needs set to `responses`" in web.texts(said)[0]
    crew.configure(models={"default": model | {"api": "responses"}})
    crew.settle()
    assert web.texts(said)[-1] == "concierge answers: hello"


def test_an_account_without_credit_pauses_at_once_and_says_so(crew, web, use):
    use()
    crew.model.reply = Refuse(402, "Insufficient Balance")
    (text,) = web.texts(crew.tell(web, "hello"))
    assert ("add credit" in text, len(crew.model.calls)) == (True, 1)


def test_a_concierge_whose_model_takes_no_tools_still_answers_and_knows_that(crew, web):
    crew.model.queue("concierge", Refuse(400, "gemma3 does not support tools"))
    assert web.texts(crew.tell(web, "hello")) == ["concierge answers: hello"]
    assert (crew.model.calls[1].tools, "You have no tools" in crew.model.calls[1].system) == ((), True)


@pytest.mark.parametrize(("names", "answer"), [(["mine"], "writer answers"), (["one", "two"], "demo answer")])
def test_the_only_model_is_the_default_whatever_its_name(crew, web, names, answer):
    crew.configure(models=dict.fromkeys(names, MODEL))
    assert answer in web.texts(crew.tell(web, "@writer hello"))[0]


def diagnose(crew):
    return finding("model", crew.deployment.settings.models["default"], crew.worker(None).try_model("default"), "apply")


def test_doctor_tries_a_model_in_words_with_a_tool_and_for_a_form(crew, use, api, server):
    use(api)
    assert (diagnose(crew).status, server.refusals) == ("ok", [])
    assert [(call.tools, len(call.outputs)) for call in crew.model.calls] == [
        ((), 0),
        (("look_up_tide",), 0),
        (("look_up_tide",), 1),
        (("sum",), 0),
    ]


def test_doctor_fails_a_model_that_answers_in_words_and_refuses_tools(crew, use):
    use(name="gpt-6-luna")
    found = diagnose(crew)
    assert (found.status, "fails with a tool" in found.detail, "api: responses" in found.fix) == ("failed", True, True)


def test_doctor_advises_no_other_api_for_a_model_that_only_ignores_its_tool(crew, use):
    use()
    crew.model.queue("doctor", "OK", "I do not know.")
    found = diagnose(crew)
    assert (found.status, "take tools" in found.fix, "api: responses" in found.fix) == ("warning", True, False)


def test_doctor_fails_a_model_that_gives_no_structured_output(crew, use):
    use()
    crew.model.reply = "Five."
    found = diagnose(crew)
    assert (found.status, "structured output" in found.detail, "json_schema" in found.fix) == ("failed", True, True)


def test_doctor_keeps_what_it_has_learnt_of_a_slow_model(crew, monkeypatch):
    monkeypatch.setattr("threadcrew.agents.models.trial._WITHIN_S", 0.01)
    crew.model.queue("doctor", "Hm.</think>OK", lambda _: asyncio.Event().wait())
    trial = crew.worker(crew).try_model("default")
    found = finding("model", crew.deployment.settings.models["default"], trial, "apply")
    assert (trial.opens_think, found.status, "too slowly" in found.detail) == (True, "warning", True)


def test_the_tasks_go_on_even_if_apply_was_cut_short_after_it_had_mended_the_key(crew, web, use):
    model = use(api_key=WRONG_KEY)
    said = crew.tell(web, "hello")

    def write_and_end(name, value):
        crew.secrets[name] = value
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        apply(
            Config(models={"default": model | {"api_key": KEY}}),
            (crew.url, PREVIEW_URL),
            crew.deployment,
            write_and_end,
        )
    crew.wait(60)
    assert web.texts(said)[-1] == "concierge answers: hello"


def test_a_server_that_refuses_tools_by_naming_their_choice_still_answers(crew, web, use):
    use()
    crew.model.queue("writer", Refuse(400, "does not support parameters: ['tools', 'tool_choice']"))
    assert web.texts(crew.tell(web, "@writer hello")) == ["writer answers: hello"]
