from threadcrew.domain.settings import App
from threadcrew.platforms.teams.api import fetch_token
from threadcrew_infra.platforms.contract import Setup


class TeamsSetup(Setup):
    name = "teams"
    identified = ("user_id",)

    def identify(self) -> App:
        with self._explained():
            fetch_token(self.credentials)
        return self.app.replace(user_id=f"28:{self.app.id}")


SETUP = TeamsSetup
