from tests.builds import contracted, will_propose
from tests.crews import question
from tests.fakes.models import REPORT, Use


def test_a_build_begins_from_a_report_that_points_to_a_steps_result(crew, chat, host, ask):
    will_propose(crew.model)
    crew.model.queue("researcher", "THE-PROPOSAL")
    crew.model.queue("report", Use("final_report", **REPORT | {"result": "", "result_step": 1}))
    said = crew.tell(chat, "have the crew discuss a todo app, then build it")
    crew.press(chat, question(chat, said), "Run")
    assert len(chat.showing("THE-PROPOSAL")) == 1
    _, contract = ask(said, contracted(), quoting=chat.showing("THE-CONFLICTS")[0])
    assert "Build" in contract.buttons
    assert "<report>\nTHE-PROPOSAL\n\nTHE-CONFLICTS" in crew.model.last("builder").user
