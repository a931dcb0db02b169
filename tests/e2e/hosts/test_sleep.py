from tests.fakes.server import Webhook
from tests.machine import Machine
from tests.stack import Stack, until


def test_a_host_that_is_started_just_after_it_was_put_to_sleep_answers_at_once(tmp_path, launch):
    with Stack(tmp_path, host_idle_s=1) as stack, Webhook() as webhook:
        stack.config["hosts"] = {"laptop": {"wake": "webhook", "url": webhook.url, "secret": "s3cret"}}
        stack.start()
        with Machine(stack, tmp_path / "machine", launch=launch) as machine:
            machine.start()
            until(lambda: stack.sweep() or stack.deployment.store.hosts.get("laptop").slept_process, every=0.5)
            machine.stop()
            said = stack.tell(stack.slack, "@coder do echo hello")
            assert "has just been put to sleep" in until(lambda: stack.slack.texts(said))[0]
            machine.start()
            until(lambda: stack.slack.statuses(said)[-1:] == ["done"], 45)
            assert stack.slack.texts(said)[0] == "coder had to wait for laptop."
            assert webhook.requests[0].fields["action"] == "sleep"
