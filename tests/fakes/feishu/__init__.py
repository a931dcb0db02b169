"""Feishu: it encrypts and signs its events, and refuses what its Open API refuses."""

from tests.fakes.feishu.api import Api
from tests.fakes.feishu.state import APP, APP_SECRET, ENCRYPT_KEY, PEOPLE, VERIFICATION_TOKEN


class FakeFeishu(Api):
    name = "feishu"
    METHODS = {"token": "get_token", "check": "get_bot"}

    @property
    def config(self):
        secrets = {"app_secret": APP_SECRET, "encrypt_key": ENCRYPT_KEY, "verification_token": VERIFICATION_TOKEN}
        return {"app_id": APP, **secrets, "api_url": self.url, "owners": [PEOPLE["olivia"]]}
