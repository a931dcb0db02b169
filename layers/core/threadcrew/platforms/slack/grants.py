from collections.abc import Sequence
from urllib.parse import urlencode, urljoin

from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.contract import OAuthToken, Refused, Unauthorized
from threadcrew.platforms.slack import api


class _Named(Record, frozen=True):
    id: str = ""
    name: str = ""


class _Granted(Record, frozen=True):
    access_token: str
    refresh_token: str | None = None
    expires_in: float | None = None
    is_enterprise_install: bool = False
    team: _Named | None = None
    authed_user: _Named = _Named()


class SlackGrants:
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._app = app
        self._credentials = credentials

    def link(self, state: str, redirect_url: str, scopes: Sequence[str]) -> str:
        query = {"client_id": self._app.id, "scope": ",".join(scopes), "redirect_uri": redirect_url, "state": state}
        return urljoin(self._credentials.api_url, f"/oauth/v2/authorize?{urlencode(query)}")

    def exchange(self, code: str, redirect_url: str) -> OAuthToken:
        return self._access(code=code, redirect_uri=redirect_url)

    def renew(self) -> OAuthToken:
        try:
            return self._access(grant_type="refresh_token", refresh_token=self._credentials.refresh_token)
        except Unauthorized as refusal:
            if str(refusal) in (*api.GONE, "invalid_refresh_token"):
                raise
            raise Refused(str(refusal)) from None

    def _access(self, **fields: str) -> OAuthToken:
        client = {"client_id": self._app.id, "client_secret": self._credentials.client_secret}
        granted = api.call(self._credentials.replace(token=""), "oauth.v2.access", **client, **fields).json(_Granted)
        if granted.is_enterprise_install:
            raise Refused("install it to one workspace, not to the organisation")
        team = granted.team or _Named()
        return OAuthToken(
            granted.access_token,
            granted.refresh_token or "",
            granted.expires_in,
            self._app.installation(team.id),
            team.name,
            granted.authed_user.id,
        )


connect = SlackGrants
