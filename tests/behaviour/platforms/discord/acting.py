from tests.fakes.discord import GUILD


def use(crew, discord, *words, hold=(), **details):
    asked = discord.command(*words, **details)
    assert crew.deliver(discord, asked) == 200
    crew.settle(hold)
    return asked


def hear(crew, discord, event):
    assert crew.deliver(discord, event) == 200
    crew.settle()


def ending(crew, guild=GUILD):
    return crew.store.installations.get(f"discord:{guild}").ended_by
