from threadcrew.domain.record import Record
from threadcrew.domain.settings import App
from threadcrew.platforms.feishu.api import Api
from threadcrew_infra.platforms.contract import Setup


class _Bot(Record, frozen=True):
    open_id: str
    app_name: str = ""


class _Tenant(Record, frozen=True):
    tenant_key: str


class _Company(Record, frozen=True):
    tenant: _Tenant


class FeishuSetup(Setup):
    name = "feishu"
    identified = ("user_id", "username", "installations")
    secret_key = "encrypt_key"

    def identify(self) -> App:
        api = Api(self.app, self.credentials)
        with self._explained():
            bot = api.call("GET", "bot/v3/info").field("bot", _Bot)
            tenant = api.call("GET", "tenant/v2/tenant/query").field("data", _Company).tenant
        return self.app.replace(user_id=bot.open_id, username=bot.app_name, installations=(tenant.tenant_key,))


SETUP = FeishuSetup
