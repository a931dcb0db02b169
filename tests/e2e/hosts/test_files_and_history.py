"""Files, history and a streamed answer, between the host's program and a stack."""

import random

from tests.fakes import slack
from tests.fakes.chat import Sent
from tests.fakes.files import png
from tests.stack import on_both_engines, until
from threadcrew.domain.files.file import MB


@on_both_engines
def test_an_agent_gets_a_file_and_the_history_shows_its_words_early_and_hands_a_file_in(stack, machine, answer):
    machine.start()
    first = stack.slack.say("LINE-0", "bob", mention=False)
    for number in range(1, 60):
        stack.slack.say(f"LINE-{number}{' so' * 600}", "bob", first, mention=False)
    file = Sent("paper.pdf", random.Random(0).randbytes(9 * MB), "application/pdf")
    commands = (
        "for how in 5 '--search 20'; do threadcrew-history $how | grep -c 'LINE[-][0-9]'; done; echo counted",
        'until [ -e go ]; do sleep 0.05; done; cp "$FILE1" "$OUT/copy.pdf"',
    )
    said = stack.tell(stack.slack, f"@coder do {commands[0]}\ndo {commands[1]}", after=first, files=[file])
    (streamed,) = until(lambda: stack.slack.showing("counted"))
    (machine.work / "go").touch()
    assert (answer(said), streamed.text.split()[:2], "finished" in streamed.text) == (streamed.text, ["5", "1"], True)
    place, name, content = stack.slack.files[-1]
    assert (place, name, content == file.content) == (said.place, "copy.pdf", True)
    assert [path.name for path in machine.work.iterdir()] == ["go"]
    assert not [private for private in (slack.TOKEN, stack.slack.url) if private.encode() in machine.line.heard]


def test_an_agent_that_opens_an_earlier_image_is_told_where_it_is(stack, machine, answer):
    machine.start()
    first = stack.slack.say("hello", "bob", mention=False)
    stack.slack.say("our logo", "bob", first, mention=False, files=[Sent("logo.png", png(), "image/png")])
    path = "$(threadcrew-history --open logo | sed -n 's/.*It is at \\(.*\\), until.*/\\1/p')"
    answer(f'@coder do cp "{path}" copy', after=first)
    assert (machine.work / "copy").read_bytes() == png()
