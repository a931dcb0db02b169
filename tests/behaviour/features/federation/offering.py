"""Bots that a deployment offers, and what the others see of them."""

from tests.behaviour.console.api_client import api_of

OPEN = {"discoverable": True, "callable": True, "peers": ["*"]}
OFFERED = {
    "translator": {"card": "Translates contracts into German.", "instructions": "THE-PERSONA", "outside": OPEN},
    "合同审查": {"card": "审查采购合同中的法律风险。", "outside": OPEN},
    "showcase": {"card": "Draws charts.", "outside": {"discoverable": True}},
    "backdoor": {"card": "Translates in secret.", "outside": {"callable": True, "peers": ["*"]}},
    "payroll": {"card": "Translates salaries."},
}


def offer(network, home="globex", **bots):
    network.crews[home].configure(bots=bots)
    network.settle()


def owner_of(crew):
    return api_of(crew, "boss", owner=True)


def found(crew, words="", **params):
    offers = owner_of(crew).call("GET", "/directory", params={"q": words, **params})["offers"]
    return [each["name"] for each in offers]
