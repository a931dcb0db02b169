"""Words for people arrive whole, and reasoning and tool markup never show."""

import pytest

from tests.behaviour.delivery.test_streaming import ever_shown
from tests.crews import planned, will_plan
from tests.fakes.models import CutOff, Refuse, Slowly, Use, Uses, echo
from tests.fakes.providers.chat import streamed
from tests.simulation import MODEL

WARNING = "Do NOT deploy yet. Your template lacks the closing tag: </think> Add it, and then deploy."
OPENED = Slowly("PRIVATE ", 5, "musing. ", 5, "More.\n</think>\n\nOne ", 5, "two. ", 5, "Three.")
REMEMBER = Use("remember", text="Likes tea.", about="author")
WRITTEN_REMEMBER = '{"name": "remember", "arguments": {"text": "Likes tea.", "about": "author"}}'
PLAIN = Slowly("One ", 5, "two. ", 5, "Three.")


@pytest.fixture
def serve(crew):
    """Puts the model on a server of the user's own."""
    return lambda **keys: crew.configure(models={"default": MODEL | {"base_url": "http://127.0.0.1:9/v1"} | keys})


@pytest.mark.parametrize("text", [WARNING, "Before.\n</tool_call>\nAfter.", "Before.\n<thinking>\nAfter."])
@pytest.mark.parametrize("name", ["unheard-of", "llama3.3"])
def test_a_tag_in_an_answer_deletes_nothing(crew, web, serve, text, name):
    serve(name=name)
    crew.model.queue("concierge", text)
    assert web.texts(crew.tell(web, "can I deploy?")) == [text]


@pytest.mark.parametrize("keys", [{"name": "deepseek-r1:14b"}, {"opens_think": True}], ids=["by name", "by its key"])
def test_a_model_that_is_known_to_open_think_streams_only_its_answer(crew, slack, serve, keys):
    serve(**keys)
    crew.model.reply = OPENED
    crew.tell(slack, "count")
    assert set(ever_shown(slack)) == {"One", "One two.", "One two. Three."}


def test_an_unknown_model_shows_no_unfinished_answer_however_often_it_has_answered(crew, slack, serve):
    serve()
    crew.model.reply = PLAIN
    crew.tell(slack, "count")
    crew.tell(slack, "count again")
    assert (set(ever_shown(slack)), crew.model.bots) == ({"One two. Three."}, ["concierge"] * 2)


def test_an_unknown_model_that_opens_think_never_shows_its_reasoning_and_is_tried_once(crew, slack, serve):
    serve()
    crew.model.reply = OPENED
    crew.tell(slack, "count")
    assert set(ever_shown(slack)) == {"One two. Three."}
    crew.tell(slack, "count again")
    assert ("PRIVATE" in "".join(ever_shown(slack)), crew.model.bots.count("doctor")) == (False, 1)


@pytest.mark.parametrize("reply", [CutOff("PRIVATE musing"), "PRIVATE musing.</think>Six."], ids=["cut off", "closed"])
def test_while_the_trial_fails_nothing_that_may_be_reasoning_is_posted(crew, web, serve, reply):
    serve()
    crew.model.queue("concierge", reply, reply, "PRIVATE again.</think>Six.")
    crew.model.queue("doctor", 429, 429, "Hm. </think> OK")
    said = crew.tell(web, "when?")
    crew.wait(10)
    assert web.texts(said) == ["Six."]


@pytest.mark.parametrize("reply", [CutOff("PRIVATE musing"), "PRIVATE musing.</think>Six."], ids=["cut off", "closed"])
def test_a_trial_that_is_cut_off_too_pauses_the_task_with_the_key_to_set(crew, web, serve, reply):
    serve()
    crew.model.queue("concierge", reply)
    crew.model.queue("doctor", *[CutOff("Hm, let me")] * 2)
    (text,) = web.texts(crew.tell(web, "when?"))
    assert ("paused" in text, "opens_think" in text, "PRIVATE" in text) == (True, True, False)


def test_a_trial_that_meets_the_servers_default_limit_is_given_more_room(crew, web, use, server):
    use(name="unheard-of", opens_think=None)
    crew.model.queue("concierge", "PRIVATE musing.</think>Six.")
    crew.model.queue("doctor", CutOff("Hm, let me"), "Hm, let me see.</think>OK")
    assert web.texts(crew.tell(web, "when?")) == ["Six."]
    assert [2_048 in request.fields.values() for request in server.requests] == [False, False, True]


def test_reasoning_that_outruns_every_trial_is_not_posted(crew, web, serve):
    serve()
    crew.model.reply = CutOff("PRIVATE musing. " * 200)
    (text,) = web.texts(crew.tell(web, "a story"))
    assert ("opens_think" in text, "PRIVATE" in text) == (True, False)


def test_a_stored_trial_holds_at_once_for_a_function_that_is_running(crew, web, serve):
    serve()
    crew.tell(web, "hello")
    batch = crew.store.batch(crew.clock())
    batch.put_opens_think(crew.deployment.settings.models["default"], opens=False)
    batch.commit()
    crew.model.reply = CutOff("Once upon a time. " + "And then more. " * 200)
    (text,) = web.texts(crew.tell(web, "a story"))
    assert (text.startswith("Once upon a time."), "token limit" in text) == (True, True)


@pytest.mark.parametrize(
    "again", ["Do NOT deploy. It lacks `</think>`.", "Do NOT deploy. It lacks:\n</think>\nAdd it."]
)
def test_a_lone_closing_tag_from_a_model_that_passes_the_trial_is_asked_about_and_deletes_nothing(
    crew, web, serve, again
):
    serve()
    crew.model.queue("concierge", "Do NOT deploy. It lacks:\n</think>\nAdd it.", again)
    assert web.texts(crew.tell(web, "can I deploy?")) == [again]
    assert "put it in backticks" in crew.model.last("concierge").notes[0]


def test_an_example_of_a_template_that_would_hide_the_rest_is_asked_for_in_code(crew, web):
    example = "End your prompt so.\n{0}<|im_start|>assistant\n<think>\n{0}Do NOT deploy until it does."
    crew.model.queue("concierge", example.format(""), example.format("```\n"))
    assert web.texts(crew.tell(web, "can I deploy?")) == [example.format("```\n")]


def test_an_unknown_models_requests_still_stream(crew, web, use, server):
    use(name="unheard-of", opens_think=None)
    crew.tell(web, "hello")
    assert server.requests[0].fields["stream"] is True


@pytest.mark.parametrize("keys", [{"name": "llama3.3"}, {"opens_think": False}, {"base_url": None}])
def test_a_model_that_is_known_to_be_safe_streams(crew, slack, serve, keys):
    serve(**keys)
    crew.model.reply = PLAIN
    crew.tell(slack, "count")
    assert "One two." in ever_shown(slack)


def test_reasoning_in_a_field_of_its_own_leaves_the_text_alone(crew, web, use, server):
    use(name="deepseek-r1", opens_think=None)
    server.respond = lambda _: streamed({"reasoning_content": "PRIVATE", "content": WARNING}, "stop")
    assert web.texts(crew.tell(web, "can I deploy?")) == [WARNING]


def test_a_closing_tag_inside_a_line_is_settled_by_a_question_of_our_own(crew, web, serve):
    serve()
    crew.model.reply = "PRIVATE musing.</think>Six."
    assert (web.texts(crew.tell(web, "when?")), crew.model.bots) == (["Six."], ["concierge", "doctor"])


@pytest.mark.parametrize(("trial", "reply"), [("OK", PLAIN), ("Hm.</think>OK", OPENED)], ids=["plain", "opens think"])
def test_what_doctor_has_learnt_lets_answers_stream_until_the_model_changes(crew, slack, serve, trial, reply):
    serve()
    crew.model.reply = lambda call: trial if call.bot == "doctor" else reply
    batch = crew.store.batch(crew.clock())
    batch.put_opens_think(
        crew.deployment.settings.models["default"], opens=crew.worker(crew).try_model("default").opens_think
    )
    batch.commit()
    crew.wait(30)
    crew.tell(slack, "count")
    serve(name="another")
    crew.tell(slack, "count")
    assert ["One two." in post.versions for post in slack.posts] == [True, False]
    assert "PRIVATE" not in "".join(ever_shown(slack))


@pytest.mark.parametrize(
    "written",
    [
        '{"name": "hand_over", "parameters": {"bot": "writer"}}',
        'One moment.\n<tool_call>\n{"name": "hand_over", "arguments": {"bot": "writer"}}\n</tool_call>',
        '[TOOL_CALLS]hand_over[ARGS]{"bot": "writer"}',
    ],
)
def test_a_call_that_is_written_as_text_is_carried_out(crew, web, written):
    crew.model.queue("concierge", written)
    assert web.texts(crew.tell(web, "a poem")) == ["writer answers: a poem"]


@pytest.mark.parametrize(
    ("last", "posted"),
    [
        ("", "Try Assam."),
        ("NO_REPLY", "Try Assam."),
        ("Noted.", "Try Assam.\n\nNoted."),
        ("Try Assam. Noted.", "Try Assam. Noted."),
    ],
)
def test_an_answer_beside_a_note_to_itself_is_posted_once(crew, web, last, posted):
    crew.model.queue("writer", Uses(REMEMBER, text="Try Assam."), last)
    assert web.texts(crew.tell(web, "@writer I like tea; which one?"))[0].startswith(f"{posted}\n\nRemembered")


def test_so_is_one_that_was_continued_first(crew, web):
    crew.model.queue("writer", CutOff("One.\nTw"), Uses(REMEMBER, text="Two."), "")
    assert web.texts(crew.tell(web, "@writer count"))[0].startswith("One.\nTwo.\n\nRemembered")


@pytest.mark.parametrize(
    "replies",
    [
        [Uses(REMEMBER, Use("read_history"), text="Try Assam.")],
        [Uses(REMEMBER, text="Try Assam."), '<tool_call>{"name": "remember", "argu'],
    ],
    ids=["beside another call", "before a broken call"],
)
def test_words_that_the_model_is_told_will_be_posted_are(crew, web, replies):
    crew.model.queue("writer", *replies, "Noted.")
    assert web.texts(crew.tell(web, "@writer which tea?"))[0].startswith("Try Assam.\n\nNoted.\n\nRemembered")
    assert "will be posted" in crew.model.last("writer").outputs[0]


def test_words_beside_a_change_that_failed_are_not_posted(crew, web):
    crew.model.queue("writer", Uses(Use("forget", id="none"), text="It is forgotten."), "I could not forget it.")
    assert web.texts(crew.tell(web, "@writer forget my address")) == ["I could not forget it."]


@pytest.mark.parametrize(
    ("keys", "reply"),
    [
        ({}, Uses(REMEMBER, text="PRIVATE musing.\n</think>\n")),
        ({"opens_think": True}, Uses(REMEMBER, text="PRIVATE musing.")),
        ({"opens_think": True}, f"PRIVATE musing.\n<tool_call>{WRITTEN_REMEMBER}</tool_call>"),
    ],
)
def test_words_beside_a_call_that_may_be_reasoning_are_not_posted(crew, web, serve, keys, reply):
    serve(**keys)
    crew.model.queue("writer", reply, "Try Assam.")
    assert web.texts(crew.tell(web, "@writer which tea?"))[0].startswith("Try Assam.\n\nRemembered")


def test_the_preface_to_a_look_up_is_never_taken_for_the_answer(crew, web, grant):
    grant("tracker")
    crew.model.queue("researcher", Uses(Use("tracker__list_incidents"), text="Let me look."), "", "One is open.")
    said = crew.tell(web, "@researcher what is open?")
    crew.wait(5)
    assert web.texts(said) == ["One is open."]


def test_arguments_that_are_no_json_reach_neither_a_person_nor_the_tool(crew, web, use, server, grant, tracker):
    use()
    grant("tracker")
    function, respond = {"name": "tracker__close_incident", "arguments": '{"number": 7,, }'}, server.respond
    broken = [
        streamed({"content": None, "tool_calls": [{"id": "t1", "type": "function", "function": function}]}, "stop")
    ]
    server.respond = lambda request: broken.pop() if broken else respond(request)
    assert (web.texts(crew.tell(web, "@researcher tidy up")), tracker.closed) == (["researcher answers: tidy up"], [])
    assert "not a JSON object" in crew.model.calls[0].outputs[0]


def test_a_decision_counts_wherever_it_stands_among_the_calls(crew, web):
    crew.model.queue(
        "concierge", Uses(Use("remember", text="Likes poems.", about="author"), Use("hand_over", bot="writer"))
    )
    assert web.texts(crew.tell(web, "a poem"))[-1] == "writer answers: a poem"


def test_a_server_whose_model_never_sees_the_forms_tool_is_asked_for_json(crew, web, use, server):
    use()
    will_plan(crew.model, "First the researcher, and then the writer.", planned("researcher", "writer"))
    assert crew.task(crew.tell(web, "the report")).plan.crew == ("researcher", "writer")
    assert ["response_format" in request.fields for request in server.requests[1:]] == [False, True]


def test_a_form_that_is_written_as_a_call_is_read(crew, web):
    steps = '[{"bot": "researcher"}, {"bot": "writer"}]'
    will_plan(
        crew.model, f'<tool_call>{{"name": "planned", "arguments": {{"kind": "crew", "steps": {steps}}}}}</tool_call>'
    )
    assert crew.task(crew.tell(web, "the report")).plan.crew == ("researcher", "writer")


def test_a_written_call_that_cannot_be_read_is_asked_for_again(crew, web):
    crew.model.queue("concierge", '<tool_call>\n{"name": "hand_over", "arguments": {"bot": writer}}\n</tool_call>')
    assert web.texts(crew.tell(web, "hello")) == ["concierge answers: hello"]
    assert "was not carried out" in crew.model.calls[1].notes[0]


def test_if_it_is_unreadable_again_the_words_around_it_arrive_with_a_note(crew, web):
    crew.model.reply = 'It is six.\n<tool_call>\n{"name": "remember", "arguments": {"text": six}}\n</tool_call>'
    (text,) = web.texts(crew.tell(web, "@writer when?"))
    assert (text.startswith("It is six.\n"), "left out here" in text, "tool_call" in text) == (True, True, False)
    assert len(crew.model.calls) == 2


def test_a_bot_without_tools_that_writes_a_call_is_told_so_and_offered_none(crew, web):
    crew.configure(bots={"writer": {"memory": False}}, limits={"task_hops": 0})
    written = '<tool_call>\n{"name": "search", "arguments": {"q": "tide"}}\n</tool_call>'
    crew.model.queue("writer", Refuse(400, "this model does not support tools"), written)
    assert web.texts(crew.tell(web, "@writer when?")) == ["writer answers: when?"]
    assert (crew.model.calls[2].tools, "do not have" in crew.model.calls[2].notes[0]) == ((), True)


def test_doctor_notices_reasoning_that_is_opened_only_after_a_tools_output(crew, serve):
    serve()
    crew.model.reply = lambda call: "Hm.\n<channel|>Six." if call.outputs else echo(call)
    assert crew.worker(crew).try_model("default").opens_think is True


def test_a_reply_to_a_tools_output_is_judged_by_a_trial_that_has_one(crew, web, serve):
    serve()
    crew.model.queue("writer", REMEMBER, "PRIVATE musing.</think>Noted.")
    crew.model.reply = lambda call: "Hm.</think>OK" if call.tools else "OK"
    assert web.texts(crew.tell(web, "@writer I like tea"))[0].startswith("Noted.")


def test_a_trial_that_an_outage_has_cut_short_declares_no_model_safe(crew, serve):
    serve()
    crew.model.reply = lambda call: 429 if call.tools else "OK"
    assert crew.worker(crew).try_model("default").opens_think is None
