"""What the parties of a call have sent and stored."""

import msgspec

from threadcrew.domain.federation.call_messages import Begin
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.task.effects import SignGrant
from threadcrew.features.federation import file_grants
from threadcrew.tasks.commits import commit

OPEN = {"discoverable": True, "callable": True, "peers": ["*"]}
ANSWER = "*coder.globex* · from globex\n\ncoder answers: fix it"
NOT_OPEN = "This bot is not open to outside calls"


def peer_messages(network, sender):
    """About calls, as they reached the hub."""
    signed = (request.signed for request in network.requests if request.to == "hub")
    return [each for each in signed if each.claims.iss == sender and each.kind.startswith("calls.")]


def kinds(network, sender):
    return [each.kind.removeprefix("calls.") for each in peer_messages(network, sender)]


def last_start(network):
    body = msgspec.json.decode(peer_messages(network, "acme")[-1].claims.body)
    return msgspec.convert(body | {"type": "calls.start"}, Begin)


def mail(network, sender, to, body, hold=()):
    crew = network.crews[sender]
    crew.deployment.send(commit(crew.deployment, lambda at: at.send(Send(to, body, body.key)))[1])
    network.settle(hold)


def is_given(network, sender, to, grant):
    token = file_grants.sign(network.crews[sender].deployment, SignGrant(to, msgspec.to_builtins(grant)))
    return {302: True, 404: False}[network.crews[to].call_api("GET", f"/files/{token}", {})["statusCode"]]


def served(home):
    """The tasks that peers have called for, oldest first."""
    tasks = [*home.store.tasks.unfinished(), *home.store.tasks.finished()]
    return sorted((task for task in tasks if task.caller), key=lambda task: task.created_at)


def said_last(chat, said):
    return chat.texts(said)[-1]


def is_at_rest(network):
    return all(crew.unfinished() == [] and not [*crew.store.tasks.unfinished()] for crew in network.crews.values())
