"""Entra's tokens, the Bot Connector's calls that write, and OneDrive's upload sessions."""

import base64
import io
import json
import re
from collections import defaultdict
from urllib.parse import unquote

from PIL import Image

from tests.fakes.chat import Place, Shown
from tests.fakes.server import Response
from tests.fakes.teams.reading import Card, Text
from tests.fakes.teams.state import APP, BOT, PEOPLE, SECRET, TENANT, State, chat_id, user_id

CARD = "application/vnd.microsoft.card.adaptive"
CONSENT, FILE = (f"application/vnd.microsoft.teams.card.file.{kind}" for kind in ("consent", "info"))
SEND_LIMITS, REACTION_LIMITS = {1: 7, 2: 8, 30: 60, 3600: 1800}, {1: 2}
"""How many calls may come in so many seconds: for each chat or whole channel, and for the whole bot."""
REACTIONS = {"like", "heart", "think", "1f440_eyes", "2705_whiteheavycheckmark", "274c_crossmark", "270b_raisedhand"}
_ACTIVITIES = r"/v3/conversations/(?P<conversation>[^/]+)/activities"
_REACTION = rf"{_ACTIVITIES}/(?P<id_>[^/]+)/reactions/(?P<reaction>[^/]+)"
_STATUSES = {"BotNotRegistered": 401, "PreconditionFailed": 412, "MessageSizeTooBig": 413, "BadArgument": 400}
_STATUSES |= {"ConversationNotFound": 404, "ActivityNotFoundInConversation": 404, "BadSyntax": 400}


class Api(State):
    ROUTES = (
        ("POST", r"/(?P<tenant>[^/]+)/oauth2/v2\.0/token", "token"),
        ("PUT", r"/onedrive/(?P<session>[^/]+)", "put_file"),
        ("POST", r"/v3/conversations", "create_conversation"),
        ("POST", _ACTIVITIES, "send"),
        ("PUT", rf"{_ACTIVITIES}/(?P<id_>[^/]+)", "update"),
        ("DELETE", rf"{_ACTIVITIES}/(?P<id_>[^/]+)", "delete"),
        ("PUT", _REACTION, "add_reaction"),
        ("DELETE", _REACTION, "remove_reaction"),
    )
    """The verb, the end of the path, and the name of a method `_NAME(request, **groups)`.

    Every base class may have some. A method returns a body, a `Response` or an error's code.
    A path under `/v3/` needs our token.
    """

    def __init__(self, *args):
        super().__init__(*args)
        self.secret, self.tokens = SECRET, set()
        self.requests = []
        """The calls to the Bot Connector that had a valid token."""
        self.keeps_rate_limits = False
        """Off unless a test's clock moves as a real one would."""
        self.takes_targeted = True
        self.gives_ids = True
        """Off, it takes a post with an empty 202, as issue 2263 of Microsoft's bot-docs reports."""
        self.pictures = []
        """The names of the files that show in the chat."""
        self.offers = []
        """The consent cards that we have posted."""
        self._sessions, self._uploaded = {}, {}
        self._recent, self._showing = defaultdict(list), defaultdict(set)

    def method_of(self, request):
        name = self._route(request)[0]
        if name != "send":
            return name
        if request.fields.get("type") == "typing":
            return "typing"
        if request.fields.get("isTargetedActivity") == "true":
            return "send_targeted"
        return "send_file" if any(each["contentType"] != CARD for each in _attachments(request.fields)) else name

    def failure(self, fault):
        if fault == "429":
            return self.refusal(429, "Throttled", {"Retry-After": 3})
        return self.refusal(500, "ServiceError") if fault == "500" else self.refusal(_STATUSES.get(fault, 403), fault)

    def call(self, method, request):
        groups = self._route(request)[1]
        if "/v3/" in request.path:
            if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
                return Response({"message": "Authorization has been denied for this request."}, 401)
            self.requests.append(request)
        outcome = getattr(self, f"_{method}")(request, **groups)
        if isinstance(outcome, str):
            return self.failure(outcome)
        return outcome if isinstance(outcome, Response) else Response(outcome)

    def upload_info(self, offer):
        """Opens the upload session that accepting a consent card gives."""
        session, name = f"session-{next(self._serial)}", offer.fields["attachments"][0]["name"]
        self._sessions[session] = offer
        urls = {"uploadUrl": f"{self.url}/onedrive/{session}", "contentUrl": f"https://contoso.sharepoint.com/{name}"}
        return urls | {"name": name, "uniqueId": session, "fileType": name.rpartition(".")[2]}

    def pinged(self, post):
        """The names of those whom a post of ours mentions."""
        ids = [entity["mentioned"]["id"] for entity in _mentions(post.fields)]
        return [_name_of(id_) for id_ in ids]

    def _route(self, request):
        for verb, path, name in (route for base in type(self).__mro__ for route in vars(base).get("ROUTES", ())):
            if verb == request.method and (found := re.search(f"{path}$", request.path)):
                return name, {key: unquote(value) for key, value in found.groupdict().items() if value is not None}
        return "unknown", {}

    def _unknown(self, request):
        self.violations.append(f"there is no {request.method} {request.path}")
        return Response(b"", 404)

    def _token(self, request, tenant):
        form = {"grant_type": "client_credentials", "client_id": APP, "scope": "https://api.botframework.com/.default"}
        is_form = request.headers.get_content_type() == "application/x-www-form-urlencoded"
        if tenant != TENANT or not is_form or not form.items() <= request.fields.items():
            return Response({"error": "unauthorized_client", "error_description": "AADSTS700016: Not found."}, 400)
        if request.fields.get("client_secret") != self.secret:
            return Response({"error": "invalid_client", "error_description": "AADSTS7000215: Invalid secret."}, 401)
        self.tokens.add(token := f"teams-token-{self.url.rpartition(':')[2]}-{next(self._serial)}")
        return {"token_type": "Bearer", "expires_in": 3599, "ext_expires_in": 3599, "access_token": token}

    def _create_conversation(self, request):
        fields, data = request.fields, request.fields.get("channelData", {})
        if (fields.get("tenantId") or data.get("tenant", {}).get("id")) != TENANT:
            return "BadSyntax"
        if "channel" in data:
            return self._begin_thread(data["channel"]["id"], fields["activity"])
        (member,) = fields["members"]
        name = _name_of(member["id"])
        if name in (None, "outsider") or name in self.gone:  # a bot cannot write to someone of another tenant
            return "BadArgument"
        if member["id"] == PEOPLE[name] and name not in self.installed:
            return "ForbiddenOperationException"
        self.conversations.add(chat_id(name))
        return Response({"id": chat_id(name)}, 201)

    def _begin_thread(self, channel, activity):
        if refused := self._refused(channel, activity) or (not channel.endswith("@thread.tacv2") and "BadArgument"):
            return refused
        root, place = self.new_message(channel)
        self.rooms[place] = Text(activity["text"]).text
        return Response({"id": f"{channel};messageid={root}", "activityId": root}, 201)

    def _send(self, request, conversation):
        if refused := self._refused(conversation, request.fields):
            return refused
        post = self._shown(request.fields, *self.new_message(*conversation.split(";messageid=")))
        self.posts.append(post)
        is_split = request.fields.get("text") and _attachments(request.fields)
        return Response(b"", 202) if is_split or not self.gives_ids else Response({"id": post.id}, 201)

    def _send_targeted(self, request, conversation):
        name = _name_of(request.fields.get("recipient", {}).get("id"))
        if not self.takes_targeted or conversation.startswith("a:") or not name:
            return "BadArgument"
        if refused := self._refused(conversation, request.fields):
            return refused
        self.ephemeral_messages.append((name, self._shown(request.fields, "", None).text))
        return Response({"id": f"targeted-{next(self._serial)}"}, 201)

    def _typing(self, request, conversation):
        if refused := self._refused(conversation):
            return refused
        if "@thread.tacv2" not in conversation:
            self.typing.append(Place(conversation))
        return Response({}, 202)

    def _send_file(self, request, conversation):
        (file,) = request.fields["attachments"]
        if refused := self._refused(conversation):
            return refused
        if file["contentType"] in (CONSENT, FILE) and not conversation.startswith("a:"):
            return "BadArgument"
        id_, place = self.new_message(*conversation.split(";messageid="))
        if file["contentType"] == CONSENT:
            self.offers.append(Shown(id_, place, file["name"], "", fields=request.fields))
        elif file["contentType"] == FILE:
            self.files.append((place, file["name"], self._uploaded[file["content"]["uniqueId"]]))
        else:
            content = base64.b64decode(file["contentUrl"].removeprefix(f"data:{file['contentType']};base64,"))
            if len(content) <= 2**20 and max(Image.open(io.BytesIO(content)).size) <= 1024:  # or it is not shown
                self.pictures.append(file["name"])
                self.files.append((place, file["name"], content))
        return Response({"id": id_}, 201)

    def _put_file(self, request, session):
        size = len(request.raw)
        if "authorization" in request.headers:
            self.violations.append("our token went to OneDrive")
        if request.headers.get("content-range") != f"bytes 0-{size - 1}/{size}":
            return self.refusal(400, "invalidRange")
        if not self._sessions.pop(session, None):
            return self.refusal(404, "itemNotFound")
        self._uploaded[session] = request.raw
        return Response({"id": session, "size": size}, 201)

    def _update(self, request, conversation, id_):
        if refused := self._refused(conversation, request.fields):
            return refused
        if not (old := self._post(conversation.partition(";")[0], id_)):
            return "ActivityNotFoundInConversation"
        if request.fields.get("text") and _attachments(request.fields):
            return "BadSyntax"  # "Activity resulted into multiple skype activities"
        if bool(_attachments(old.fields)) != bool(_attachments(request.fields)):
            self.violations.append("a change between text and a card may not show")
        self._edited(old, new := self._shown(request.fields, id_, old.place))
        old.code, old.links, old.fields = new.code, new.links, new.fields
        return {"id": id_}

    def _delete(self, request, conversation, id_):
        if refused := self._refused(conversation):
            return refused
        if not (post := self._post(conversation.partition(";")[0], id_)):
            return "ActivityNotFoundInConversation"
        self.posts.remove(post)
        return Response(b"")

    def _add_reaction(self, request, conversation, id_, reaction):
        message = conversation.partition(";")[0], id_
        if refused := self._refused_reaction(*message, reaction):
            return refused
        if reaction not in self._showing[message]:
            self._showing[message].add(reaction)
            self._reactions[message].append(reaction)
        return Response(b"")

    def _remove_reaction(self, request, conversation, id_, reaction):
        message = conversation.partition(";")[0], id_
        if refused := self._refused_reaction(*message, reaction):
            return refused
        self._showing[message].discard(reaction)
        self._uncover(message, self._showing[message])
        return Response(b"")

    def _refused_reaction(self, room, id_, reaction):
        if room not in self.conversations:
            return "BotNotInConversationRoster"
        if id_ not in self.messages or self.messages[id_].room != room:
            return "ActivityNotFoundInConversation"
        return "BadArgument" if reaction not in REACTIONS else self._throttled(BOT, REACTION_LIMITS)

    def _refused(self, conversation, activity=None):
        room, _, root = conversation.partition(";messageid=")
        if room not in self.conversations:
            return "BotNotInConversationRoster"
        if root and self.messages.get(root) != Place(room, root):
            return "ConversationNotFound"
        return (activity and self._malformed(activity)) or self._throttled(room, SEND_LIMITS)

    def _malformed(self, activity):
        if len(json.dumps(activity, ensure_ascii=False).encode("utf-16-le")) > 80_000:  # beyond it, nothing is promised
            return "MessageSizeTooBig"
        try:
            reading = _reading(activity)
        except ValueError as error:
            self.violations.append(str(error))
            return "BadSyntax"
        is_paired = sorted(reading.mentions) == sorted(entity["text"] for entity in _mentions(activity))
        return None if is_paired and reading.text.strip() and activity["type"] == "message" else "BadSyntax"

    def _throttled(self, key, limits):
        now, recent = self.clock(), self._recent[key]
        if not self.keeps_rate_limits:
            return None
        waits = [recent[-most] + seconds - now for seconds, most in limits.items() if len(recent) >= most]
        if (wait_s := max(waits, default=0)) > 0:
            return self.refusal(429, "Throttled", {"Retry-After": int(wait_s) + 1})
        return recent.append(now)

    def _shown(self, activity, id_, place):
        read, markup = (
            _reading(activity),
            activity.get("text") or json.dumps(activity["attachments"], ensure_ascii=False),
        )
        return Shown(id_, place, read.text, markup, read.code, read.links, activity, read.buttons)


def _reading(activity):
    if attachments := _attachments(activity):
        return Card(attachments[0]["content"])
    if activity.get("textFormat") != "xml":
        raise ValueError("only the format `xml` is read here")
    return Text(activity["text"])


def _attachments(activity):
    return activity.get("attachments") or []


def _mentions(activity):
    in_cards = [card["content"].get("msteams", {}) for card in _attachments(activity)]
    return [
        each for holder in (activity, *in_cards) for each in holder.get("entities", []) if each["type"] == "mention"
    ]


def _name_of(id_):
    return next((name for name, object_id in PEOPLE.items() if id_ in (object_id, user_id(name))), None)
