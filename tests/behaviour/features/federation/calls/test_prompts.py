"""What the models on both sides of a call are told."""

from tests.behaviour.features.federation.calls.test_files import MAKES_A_FILE, NOT_ARRIVED, spoil
from tests.crews import question


def test_a_called_bot_is_told_how_to_hand_a_file_back_and_that_it_has_no_history(globex, ask):
    ask()
    system = globex.model.last("coder").system
    assert ('<attach name="' in system, "none of their earlier messages" in system) == (True, True)


def test_a_file_that_the_author_has_kept_is_not_called_a_failed_download(network, acme, globex, chat, ask):
    acme.model.queue("researcher", MAKES_A_FILE)
    acme.press(chat, question(chat, ask("@researcher @coder.globex go")), "Go on without")
    network.settle()
    seen = globex.model.last("coder").user
    assert ("did not send" in seen, "could not be fetched" in seen) == (True, False)


def test_the_reports_model_is_told_that_a_steps_file_did_not_cross(network, acme, globex, ask):
    spoil(network)
    globex.model.queue("coder", MAKES_A_FILE)
    ask("@coder.globex @writer go")
    network.wait(10)
    seen = acme.model.last("report").user
    assert ("made.txt" in seen, NOT_ARRIVED in seen) == (True, True)
