"""What a developer sets in Feishu's console, and the calls that report it. Feishu's API reference lists the scopes."""

from tests.fakes.feishu.api import Api
from tests.fakes.feishu.state import APP, PEOPLE, ROUTES, Refusal, route
from tests.fakes.server import Response

_SEND, _READ = {"im:message", "im:message:send_as_bot"}, {"im:message", "im:message:readonly"}
_REACT, _MANAGE = {"im:message", "im:message.reactions:write_only"}, {"im:chat", "im:chat.members:write_only"}
_CHATS, _ITSELF = {"im:chat", "im:chat:readonly"}, {"application:application:self_manage"}
SCOPES = {
    **dict.fromkeys(("send", "reply", "patch", "recall", "send_ephemeral"), _SEND),
    **dict.fromkeys(("get_message", "list_messages", "download"), _READ),
    **dict.fromkeys(("add_reaction", "remove_reaction"), _REACT),
    "list_reactions": {"im:message:readonly", "im:message.reactions:read"},
    **dict.fromkeys(("upload_image", "upload_file"), frozenset(("im:resource", "im:resource:upload"))),
    **dict.fromkeys(("get_chat", "list_chats"), _CHATS | {"im:chat:read"}),
    "list_members": _CHATS | {"im:chat.members:read"},
    "create_chat": {"im:chat", "im:chat:create"},
    **dict.fromkeys(("add_members", "leave_chat"), _MANAGE),
    "get_user": {"contact:contact.base:readonly", "contact:contact:readonly_as_app"},
    "get_tenant": {"tenant:tenant:readonly"},
    **dict.fromkeys(("get_application", "get_version"), _ITSELF),
    **dict.fromkeys(("get_token", "get_bot", "list_scopes"), frozenset()),
}
"""For each operation, the scopes of which it needs one."""
EVENT_SCOPES = {"im:message.p2p_msg:readonly", "im:message.group_at_msg:readonly", "im:message.group_msg"}
"""Each lets one kind of message arrive."""
FIELD_SCOPES = {"contact:user.base:readonly", "contact:user.employee:readonly", "contact:user.email:readonly"}
"""They add a person's name, their status and whether they are an admin, and their address."""
_VERSION = "oav_d317f090b7258ad0372aa53963cda70d"


class Console(Api):
    def __init__(self, *args):
        super().__init__(*args)
        self.scopes = EVENT_SCOPES.union(FIELD_SCOPES, *SCOPES.values())
        self.unapproved = set()
        """The scopes that still wait for an admin."""
        self.subscribed = {"im.message.receive_v1", "im.message.recalled_v1", "im.message.reaction.created_v1"}
        self.subscribed |= {"im.chat.member.user.added_v1", "contact.user.deleted_v3", "card.action.trigger"}
        self.has_bot = True

    def call(self, method, request):
        asked = f"{request.method} {request.path}"
        operation = next((name for pattern, name in ROUTES.items() if pattern.fullmatch(asked)), None)
        if SCOPES.get(operation) and not SCOPES[operation] & (self.scopes - self.unapproved):
            return self.failure(99991672)
        if operation == "get_bot" and not self.has_bot:
            return Response({"code": 11205, "msg": "app do not have bot"}, 400)
        return super().call(method, request)

    @route("GET application/v6/scopes")
    def _list_scopes(self, _):
        return {"scopes": [{"scope_name": each, "grant_status": 1 + (each in self.unapproved)} for each in self.scopes]}

    @route("GET application/v6/applications/{}")
    def _get_application(self, fields, app):
        _check(fields, app)
        return {"app": {"app_id": APP, "creator_id": PEOPLE["olivia"], "status": 1, "online_version_id": _VERSION}}

    @route("GET application/v6/applications/{}/app_versions/{}")
    def _get_version(self, fields, app, version):
        """A version lists no callbacks."""
        _check(fields, app)
        events = [{"event_type": each} for each in self.subscribed if not each.startswith("card.")]
        return {"app_version": {"app_id": APP, "version_id": version, "event_infos": events}}


def _check(fields, app):
    if app not in ("me", APP) or fields.get("lang") not in ("zh_cn", "en_us", "ja_jp"):
        raise Refusal(99992402)
