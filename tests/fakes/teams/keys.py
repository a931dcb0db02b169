"""The keys that the Bot Connector publishes, and the tokens that it signs with them."""

import json
from functools import cache

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fakes.teams.state import APP, State

ISSUER = "https://api.botframework.com"


@cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048)


class Keys(State):
    ROUTES = (("GET", r"/v1/\.well-known/keys", "keys"),)

    def __init__(self, *args):
        super().__init__(*args)
        self.published = {"current": ["skype", "msteams", "webchat"], "for-others": ["webchat", "directline"]}
        """Each key's endorsements, by its id."""

    def signed(self, *, key_id="current", secret=None, age=0, **claims):
        """A token. With a `secret`, a forger's key signs it. A claim that is None is left out."""
        issued = int(self.clock() - age)
        usual = {"iss": ISSUER, "aud": APP, "serviceurl": self.service_url, "nbf": issued, "exp": issued + 3600}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode(claims, private_key("forger" if secret else "microsoft"), "RS256", {"kid": key_id})

    def webhook(self, body, *, token=None, **signing):
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        return "/teams/messages", {"authorization": f"Bearer {token or self.signed(**signing)}"}, raw

    def _keys(self, request):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(private_key("microsoft").public_key(), as_dict=True)
        listed = self.published.items()
        return {"keys": [public | {"use": "sig", "kid": id_, "x5t": id_, "endorsements": each} for id_, each in listed]}
