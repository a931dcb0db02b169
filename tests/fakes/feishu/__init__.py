"""Feishu: it encrypts and signs its events, and refuses what its Open API refuses."""

from tests.fakes.feishu.console import Console
from tests.fakes.feishu.reads import Reads
from tests.fakes.feishu.state import APP, APP_SECRET, BOT, ENCRYPT_KEY, PEOPLE, VERIFICATION_TOKEN
from tests.fakes.feishu.writes import Writes
from threadcrew_infra.platforms.feishu.section import FeishuSection


class FakeFeishu(Reads, Writes, Console):
    name = "feishu"
    METHODS = {"token": "get_token", "check": "get_bot", "post": "post", "edit": "patch", "update_stream": "patch"}
    METHODS |= {"delete": "recall", "react": "add_reaction", "unreact": "remove_reaction", "upload": "upload"}
    METHODS |= {"ephemeral": "send_ephemeral", "open": "create_chat", "invite": "add_members", "close": "leave_chat"}
    METHODS |= {"look": "get_user", "room": "get_chat", "history": "list_messages", "download": "download"}
    METHODS |= {"complete": "get_message", "members": "list_members"}
    STATUSES = {"OnIt": "received", "THINKING": "asking", "DONE": "done", "CrossMark": "failed"}
    STATUSES |= {"GeneralDoNotDisturb": "stopped"}
    GONE, BAD_TOKEN, NO_ROOMS = "230002", "99991662", "99991672"

    @property
    def app(self):
        """The app and its credentials, for a test of an adapter alone."""
        section = FeishuSection.model_validate(self.config)
        return section.app.replace(user_id=BOT), section.credentials

    @property
    def config(self):
        secrets = {"app_secret": APP_SECRET, "encrypt_key": ENCRYPT_KEY, "verification_token": VERIFICATION_TOKEN}
        return {"app_id": APP, **secrets, "api_url": self.url, "owners": [PEOPLE["olivia"]]}
