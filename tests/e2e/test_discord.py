"""Discord's commands on the local stack. The other suites send it messages, by the Gateway and the listener."""

from tests.stack import until
from threadcrew.domain.task.command_words import NATIVE


def shown_in_the_end(stack, asked):
    echo = until(lambda: next((post for post in stack.discord.posts if post.place == asked.place), None))
    assert stack.outcome(stack.discord, echo) == "done"
    return stack.discord.texts(asked)


def test_up_registers_the_commands_and_hears_them_with_no_public_address(stack):
    discord = stack.discord
    assert list(discord.commands) == list(NATIVE)
    asked = discord.command("ask by the gateway", after=discord.say("talk", mention=False))
    discord.gateway.dispatch(asked.body)
    assert shown_in_the_end(stack, asked) == ["Alice asks: by the gateway", "concierge answers: by the gateway"]


def test_connect_passes_discords_check_of_the_address_and_commands_then_come_signed(stack, monkeypatch):
    discord = stack.discord
    monkeypatch.setattr(discord, "endpoint", None)  # and again afterwards
    connected = stack.run("connect", "discord", "--url", stack.url, "--yes")
    assert (connected.returncode, discord.endpoint) == (0, f"{stack.url}/discord/interactions"), connected.stderr
    asked = stack.deliver(discord, discord.command("ask signed", after=discord.say("talk", mention=False)))
    assert shown_in_the_end(stack, asked) == ["Alice asks: signed", "concierge answers: signed"]
