"""Microsoft Teams: it signs activities, gives tokens, and refuses what the Bot Connector refuses."""

from tests.fakes.teams.api import Api
from tests.fakes.teams.keys import Keys
from tests.fakes.teams.people import People
from tests.fakes.teams.reads import Reads
from tests.fakes.teams.state import APP, PEOPLE, TENANT


class FakeTeams(Api, People, Keys, Reads):
    name = "teams"
    METHODS = {"post": "send", "edit": "update", "update_stream": "update", "delete": "delete", "typing": "typing"}
    METHODS |= {"react": "add_reaction", "unreact": "remove_reaction", "ephemeral": "send_targeted", "token": "token"}
    METHODS |= {"open": "create_conversation", "upload": "send_file", "hand_over": "put_file"}
    METHODS |= {"keys": "keys", "member": "member"}
    STATUSES = {"1f440_eyes": "received", "2705_whiteheavycheckmark": "done", "274c_crossmark": "failed"}
    STATUSES |= {"270b_raisedhand": "stopped", "think": "asking"}
    GONE, BAD_TOKEN, NO_ROOMS = "BotNotInConversationRoster", "BotNotRegistered", "NotEnoughPermissions"

    @property
    def config(self):
        app = {"app_id": APP, "tenant_id": TENANT, "client_secret": self.secret}
        return app | {"api_url": f"{self.url}/teams", "owners": [PEOPLE["olivia"]]}
