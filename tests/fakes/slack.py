"""Slack: it signs events, and refuses what the Web API refuses."""

import hmac
import html
import json
import re
from collections import defaultdict
from itertools import count
from math import ceil
from urllib.parse import parse_qsl, urlencode, urlsplit

import yaml

from tests.fakes import slack_plans
from tests.fakes.chat import FakeChat, Place, Said, Shown
from tests.fakes.server import Response
from threadcrew_infra.platforms.slack.setup import SlackSetup

TEAM, BOT, MONITOR = "T0TEST", "U0BOT", "B0MONITOR"
TOKEN, SECRET = "xoxb-1111-2222-slackTokenOfTheTests", "slack-signing-secret-of-the-tests"
MANIFEST = yaml.safe_load(SlackSetup.manifest("https://stack.invalid"))
CLIENT = {"client_id": "1111.2222", "client_secret": "slack-client-secret-of-the-tests"}
SIGN_IN = b"<html>Sign in to Slack</html>", "text/html"
TOKEN_LASTS_S = 12 * 3600  # with rotation
GRACE_S = 300  # in which a refresh token works again. Slack does not say how long that is
GROUPS = {"S0ONCALL": "oncall"}
PAGE = 3  # Slack may return fewer than the limit
USUAL_MEMBERS = ("olivia", "carol", "bob", "alice")
KINDS = {"public_channel": "channels", "private_channel": "groups", "mpim": "mpim", "im": "im"}
ONLY_IN_EVENTS = ("channel", "channel_type", "event_ts")
SCOPES = {  # what Slack's reference asks of a bot token, for the kinds of room that we use
    "assistant.threads.setStatus": "chat:write",
    "auth.test": None,
    "chat.appendStream": "chat:write",
    "chat.delete": "chat:write",
    "chat.startStream": "chat:write",
    "chat.stopStream": "chat:write",
    "conversations.info": "{kind}:read",
    "files.info": "files:read",
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "conversations.archive": "groups:write",
    "conversations.create": "groups:write",
    "conversations.history": "{kind}:history",
    "conversations.invite": "groups:write",
    "conversations.members": "{kind}:read",
    "conversations.open": "im:write",
    "conversations.replies": "{kind}:history",
    "files.completeUploadExternal": "files:write",
    "files.getUploadURLExternal": "files:write",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
    "usergroups.list": "usergroups:read",
    "users.conversations": None,  # one for each of its `types`
    "users.info": "users:read",
    "users.list": "users:read",
}
TIERS = {  # the calls a minute that Slack's reference promises, for each method and workspace
    **dict.fromkeys(("reactions.remove", "chat.startStream", "chat.stopStream"), 20),
    **dict.fromkeys(("reactions.add", "chat.update", "chat.delete"), 50),
    "chat.appendStream": 100,
}


def worded(text):
    """The fields for what someone has typed. In `text`, "<@U…>", "<#C…>" and "<!subteam^S…>" are picked mentions."""
    markup, elements = "", []
    for index, piece in enumerate(re.split(r"(<(?:@[UW]|#C|!subteam\^S)[0-9A-Z]+>)", text)):
        if index % 2:
            kind, id_ = {"@": "user", "#": "channel", "!": "usergroup"}[piece[1]], piece[2:-1].rpartition("^")[2]
            markup += piece
            elements.append({"type": kind, f"{kind}_id": id_})
        elif piece:
            markup += html.escape(piece, quote=False)
            elements.append({"type": "text", "text": piece})
    section = {"type": "rich_text_section", "elements": elements}
    return {"text": markup, "blocks": [{"type": "rich_text", "block_id": "a1", "elements": [section]}] if text else []}


def _is_listed(said, thread):
    """Whether a message is in this thread or, with none, in its room's history, which has no plain replies."""
    is_broadcast = thread is None and said.get("subtype") == "thread_broadcast"
    return is_broadcast or thread in (said["ts"], said.get("thread_ts"))


def _direct_chat(user):
    return f"D{user[1:]}"


class FakeSlack(FakeChat):
    name = "slack"
    METHODS = {"post": "chat.postMessage", "react": "reactions.add", "look": "conversations.replies"}
    METHODS |= {"edit": "chat.update", "open": "conversations.create", "invite": "conversations.invite"}
    METHODS |= {"who": "users.info", "history": "conversations.replies", "check": "auth.test", "download": "download"}
    METHODS |= {
        "upload": "files.completeUploadExternal",
        "stream": "chat.startStream",
        "update_stream": "chat.appendStream",
    }
    METHODS |= {"oauth": "oauth.v2.access", "room": "conversations.info", "member": "conversations.members"}
    METHODS |= {"unreact": "reactions.remove", "ephemeral": "chat.postEphemeral", "delete": "chat.delete"}
    METHODS |= {"rooms": "users.conversations", "room_history": "conversations.history"}
    STATUSES = {"eyes": "received", "white_check_mark": "done", "x": "failed", "octagonal_sign": "stopped"}
    STATUSES |= {"thinking_face": "asking"}
    GONE, BAD_TOKEN, NO_ROOMS = "is_archived", "invalid_auth", "missing_scope"

    def __init__(self, *args, app=""):
        """Slack as one app sees it. A further app has secrets of its own."""
        super().__init__(*args)
        self.token, self.secret = TOKEN + app, SECRET + app
        self.client = {key: value + app for key, value in CLIENT.items()}
        self.reactions = defaultdict(set)
        self._serial = count(1)
        self._messages = set()
        self._uploads = {}
        self.channels = {}
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.tokens = {self.token: BOT}
        """Each app's, with its bot."""
        self._bot, self._team = BOT, TEAM
        self.teams = {}
        """The workspace of each token that is not the first one's."""
        self.takes_plans = True
        """Whether the workspace has the `plan` block."""
        self.revoked = set()
        self.users = {}
        """What `users.info` says of someone, by their name, beyond that they are a member."""
        self.said = []
        """People's messages, as the history has them."""
        self.teams_of_rooms = {}
        """The workspace of each room in which something was said."""
        self.closed = set()
        """The rooms that the bot is listed in, and can no longer read."""
        self.retry_after_s = 3
        self.tiers, self._called_at = {}, defaultdict(list)
        """The limits that are enforced, such as `TIERS`."""
        self.members = {}
        """The names of a channel's members, where they are not the usual four."""
        self.about = {}
        """What `conversations.info` says of a channel, beyond its name and whether it is private."""
        self.without_us = set()
        """The channels that the bot has not been added to."""
        self._files = {}
        self._codes = {}
        self.refresh_tokens = {}
        self._expiries, self._spent = {}, {}

    @property
    def config(self):
        secrets = {"signing_secret": self.secret, "bot_token": self.token}
        return secrets | {"api_url": f"{self.url}/api/", "owners": ["U0OLIVIA"]}

    def say(
        self,
        text,
        author="alice",
        after=None,
        *,
        room="C0GENERAL",
        mention=True,
        quoting=None,
        files=(),
        team=TEAM,
        **event,
    ):
        """A message in a new thread, or in the thread of `after`."""
        room, ts = after.place.room if after else room, self._ts()
        thread = after.place.thread if after else None
        direct = room.startswith("D")
        event = {
            "type": "app_mention" if mention and not direct else "message",
            "user": f"U0{author.upper()}",
            "channel": room,
            "channel_type": "im" if direct else "channel",
            "ts": ts,
            **worded((f"<@{self._bot_in(team)}> " if mention and not direct else "") + text),
            **({"thread_ts": thread} if thread else {}),
            **({"attachments": [self._shared(quoting)]} if quoting else {}),
            **({"files": [self._hosted(file) for file in files]} if files else {}),
            **event,
        }
        return self.replay(self.event(team, **event))

    def app_says(self, text, app=MONITOR, after=None, **more):
        """A post through an incoming webhook, which has no user."""
        said = self.say(text, after=after, mention=False, subtype="bot_message", bot_id=app, username="Monitor", **more)
        del said.body["event"]["user"]
        return said

    def react(self, said, emoji, author="alice"):
        """Slack sends the event only to an app that has asked for it."""
        assert "reaction_added" in MANIFEST["settings"]["event_subscriptions"]["bot_events"]
        assert "reactions:read" in self.scopes
        item = {"type": "message", "channel": said.place.room, "ts": said.id}
        return self.event(type="reaction_added", user=f"U0{author.upper()}", reaction=emoji, item=item)

    def forward(self, text, writer="Quentin", author="alice", after=None, **more):
        """Shares another channel's message, with no words of the author's."""
        original = {"team": TEAM, "channel": "C0OTHER", "ts": "1700000000.000100", "message": worded(text)}
        share = {"is_share": True, "is_msg_unfurl": True, "author_name": writer, "channel_id": "C0OTHER"}
        share |= {"ts": original["ts"], "text": worded(text)["text"], "message_blocks": [original]}
        share |= {"from_url": "https://test.slack.com/archives/C0OTHER/p1700000000000100", "fallback": text}
        return self.say("", author, after, attachments=[share], **more)

    def event(self, team=TEAM, /, **event):
        grant = {"team_id": team, "user_id": self._bot_in(team), "is_bot": True}
        delivery = {"type": "event_callback", "team_id": team, "event_time": int(self.clock())}
        return delivery | {"authorizations": [grant], "event": event}

    def edit(self, said, text):
        old = said.body["event"]
        new = old | worded(text) | {"edited": {"ts": self._ts()}}
        return self._change(said, "message_changed", message=new, previous_message=old)

    def delete(self, said):
        """A person's message, or a post of ours."""
        old = said.body["event"] if isinstance(said, Said) else {"ts": said.id, "thread_ts": said.place.thread}
        self.said = [each for each in self.said if (each["channel"], each["ts"]) != (said.place.room, said.id)]
        return self._change(said, "message_deleted", deleted_ts=said.id, previous_message=old)

    def leave(self, team=TEAM):
        self.revoke(team)
        return self.event(team, type="app_uninstalled")

    def revoke(self, team=TEAM):
        self.revoked |= {token for token in self.tokens if self.teams.get(token, TEAM) == team}
        self.refresh_tokens = {token: its for token, its in self.refresh_tokens.items() if its != team}
        return self.event(team, type="tokens_revoked", tokens={"bot": [self._bot_in(team)]})

    def deactivate(self, name):
        self.users[name] = {"deleted": True}
        return self.event(type="user_change", user={"id": f"U0{name.upper()}", "team_id": TEAM, "deleted": True})

    def command(self, text, author="alice", room="C0GENERAL"):
        form = {"command": "/threadcrew", "text": text, "team_id": TEAM, "channel_id": room, "trigger_id": self._ts()}
        form |= {"user_id": f"U0{author.upper()}", "response_url": f"{self.url}/commands/{author}"}
        return Said("", Place(room), urlencode(form).encode())

    def authorize(self, link, team, author="olivia", *, rotating=False):
        """Someone opens an install link and agrees. Returns the address that their browser is sent to."""
        asked = dict(parse_qsl(urlsplit(link).query))
        assert (asked["client_id"], set(asked["scope"].split(","))) == (self.client["client_id"], self.scopes)
        self._codes[code := self._ts()] = team, author, rotating, asked["redirect_uri"]
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def _bot_in(self, team):
        return BOT if team == TEAM else f"U0BOT{team}"

    def link(self, said):
        """What "Copy link" gives."""
        room, thread = said.place.room, said.place.thread
        query = f"?thread_ts={thread}&cid={room}" if thread not in (None, said.id) else ""
        return f"https://test.slack.com/archives/{room}/p{said.id.replace('.', '')}{query}"

    def _change(self, said, subtype, **event):
        kind = "im" if said.place.room.startswith("D") else "channel"
        return self.event(
            type="message", subtype=subtype, channel=said.place.room, channel_type=kind, ts=self._ts(), **event
        )

    def _hosted(self, file):
        id_ = f"F0{next(self._serial)}"
        self.downloads[f"/files-pri/{id_}/download"] = file
        about = {"id": id_, "name": file.name, "mimetype": file.media_type, "size": file.size or len(file.content)}
        about |= {"subtype": "slack_audio"} if file.is_voice else {}
        self._files[id_] = about | {"url_private_download": f"{self.url}/files-pri/{id_}/download"}
        return self._files[id_]

    def press(self, post, value, author="alice"):
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": f"U0{author.upper()}"},
            "channel": {"id": post.place.room},
            "message": {"ts": post.id, **({"thread_ts": post.place.thread} if post.place.thread else {})},
            "actions": [{"value": value, "action_ts": self._ts()}],
        }
        return Said("", post.place, urlencode({"payload": json.dumps(payload)}).encode())

    def replay(self, body):
        event = body["event"]
        self._messages.add((event["channel"], event["ts"]))
        self.said.append(event)
        self.teams_of_rooms[event["channel"]] = body.get("team_id", TEAM)
        thread = event.get("thread_ts") or (None if event["channel"].startswith("D") else event["ts"])
        return Said(event["ts"], Place(event["channel"], thread), body)

    def webhook(self, body, *, secret=None, age=0):
        raw, timestamp = body if isinstance(body, bytes) else json.dumps(body).encode(), int(self.clock() - age)
        signature = hmac.new((secret or self.secret).encode(), b"v0:%d:%s" % (timestamp, raw), "sha256").hexdigest()
        headers = {"x-slack-request-timestamp": str(timestamp), "x-slack-signature": f"v0={signature}"}
        if raw.startswith((b"payload=", b"command=")):
            return "/slack/actions", headers | {"content-type": "application/x-www-form-urlencoded"}, raw
        return "/slack/events", headers, raw

    def failure(self, fault):
        if fault == "429":
            return Response({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": self.retry_after_s})
        if fault == "500":
            return Response(b"<html>upstream error</html>", 500, {"Content-Type": "text/html"})
        return Response({"ok": False, "error": fault})

    def call(self, method, request):
        if method in self.tiers:
            now, times = self.clock(), self._called_at[method]
            times[:] = [at for at in times if at > now - 60]
            if len(times) >= self.tiers[method]:
                return Response({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": ceil(times[0] + 60 - now)})
            times.append(now)
        return self._call(method, request)

    def _call(self, method, request):
        if request.path.startswith("/upload/") and method in self._uploads:
            self._uploads[method]["bytes"] = request.raw
            return Response(b"OK")
        if request.path.startswith("/commands/"):
            self.ephemeral_messages.append((method, request.fields["text"]))
            return Response(b"ok")
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        self._bot, self._team = self.tokens.get(token), self.teams.get(token, TEAM)
        if file := self.downloads.get(request.path):
            content, kind = (file.content, file.media_type) if self._bot and "files:read" in self.scopes else SIGN_IN
            return Response(content, headers={"Content-Type": kind})
        self.describe(method, request.fields)
        if method == "oauth.v2.access":
            return self._access(request.fields)
        if self._bot is None or token in self.revoked:
            return self.failure("token_revoked" if self._bot else "invalid_auth")
        if self.clock() >= self._expiries.get(token, float("inf")):
            return self.failure("token_expired")
        if method != "chat.postMessage" and str(request.fields.get("channel")).startswith("U"):
            return self.failure("channel_not_found")
        if refusal := self._out_of_reach(request.fields.get("channel"), method):
            return self.failure(refusal)
        scope, kind = SCOPES[method], self._kind(request.fields.get("channel"))
        if scope and scope.format(kind=kind) not in self.scopes:
            return self.failure("missing_scope")
        outcome = getattr(self, "_" + method.replace(".", "_").lower(), lambda _: "unknown_method")(request.fields)
        granted = {"X-OAuth-Scopes": ",".join(self.scopes)}
        return self.failure(outcome) if isinstance(outcome, str) else Response({"ok": True, **outcome}, headers=granted)

    def _out_of_reach(self, room, method):
        """A bot sees a public channel that it is not in, but not its messages."""
        if room in self.closed or (room in self.without_us and self._kind(room) != "channels"):
            return "channel_not_found"
        return "not_in_channel" if room in self.without_us and SCOPES[method] == "{kind}:history" else None

    def _kind(self, room):
        return (
            "groups"
            if room in self.channels or "PRIVATE" in str(room)
            else "im"
            if str(room).startswith("D")
            else "channels"
        )

    def _auth_test(self, _):
        return {"user_id": self._bot, "team_id": self._team, "bot_id": "B0TEST", "url": "https://test.slack.com/"}

    def _users_list(self, fields):
        names = sorted({*USUAL_MEMBERS, *self.users, *(name for names in self.members.values() for name in names)})
        start, size = int(fields.get("cursor", 0)), 10
        users = [self._users_info({"user": f"U0{name.upper()}"})["user"] for name in names]
        return {
            "members": users[start : start + size],
            "response_metadata": {"next_cursor": str(start + size) if len(names) > start + size else ""},
        }

    def _users_info(self, fields):
        if "NOBODY" in fields["user"]:
            return "user_not_found"
        name = fields["user"][2:].lower()
        user = {"id": fields["user"], "team_id": self._team, "profile": {"display_name": "", "real_name": name.title()}}
        if "users:read.email" in self.scopes:
            user["profile"]["email"] = f"{name}@example.com"
        return {"user": user | {"is_bot": "BOT" in fields["user"]} | self.users.get(name, {})}

    def _usergroups_list(self, _):
        return {"usergroups": [{"id": id_, "handle": handle, "name": handle.title()} for id_, handle in GROUPS.items()]}

    def _chat_postmessage(self, fields):
        is_person = fields["channel"].startswith("U")  # only here does a member's id stand for their direct chat
        fields = fields | {"channel": _direct_chat(fields["channel"])} if is_person else fields
        room, thread = fields["channel"], fields.get("thread_ts")
        if not (
            is_person or room in ("C0GENERAL", *self.channels) or any(known == room for known, _ in self._messages)
        ):
            return "channel_not_found"
        if room in self.channels and Place(room) not in self.rooms:
            return "is_archived"
        if thread and (room, thread) not in self._messages:
            return "thread_not_found"
        if isinstance(post := self._parsed(fields), str):
            return post
        self.posts.append(post)
        self._messages.add((room, post.id))
        return {"channel": room, "ts": post.id}

    def _chat_update(self, fields):
        old, new = self._post(fields["channel"], fields["ts"]), self._parsed(fields)
        if old is None or isinstance(new, str):
            return "message_not_found" if old is None else new
        if len(fields.get("text", "").encode()) > 4000:
            return "msg_too_long"
        if old.fields.get("is_streaming"):
            return "streaming_state_conflict"
        if "blocks" not in fields:  # Slack keeps the old ones
            new.buttons = old.buttons
        old.fields["blocks"] = fields.get("blocks", old.fields.get("blocks"))
        self._edited(old, new)
        return {"ts": old.id}

    def _chat_delete(self, fields):
        post = self._post(fields["channel"], fields["ts"])
        return self.posts.remove(post) or {} if post else "message_not_found"

    def _chat_startstream(self, fields):
        if not (fields["channel"].startswith("D") or fields.get("recipient_user_id")):
            return "missing_recipient_user_id"
        started = self._chat_postmessage(fields | {"text": fields["markdown_text"]})
        self.posts[-1].fields["is_streaming"] = True
        return started

    def _chat_appendstream(self, fields):
        post = self._post(fields["channel"], fields["ts"])
        if not (post and post.fields.get("is_streaming")):
            return "message_not_in_streaming_state" if post else "message_not_found"
        self._edited(post, self._parsed(fields | {"text": post.markup + fields["markdown_text"]}))
        return {}

    def _chat_stopstream(self, fields):
        post = self._post(fields["channel"], fields["ts"])
        return {} if post and post.fields.pop("is_streaming", None) else "message_not_in_streaming_state"

    def _assistant_threads_setstatus(self, fields):
        self.typing.append(Place(fields["channel_id"], fields["thread_ts"]))
        return {}

    def _conversations_info(self, fields):
        if "NOWHERE" in (id_ := fields["channel"]) or not id_.isupper():  # Slack takes an id here, not a name
            return "channel_not_found"
        return {"channel": {"id": id_, "name": id_[2:].lower()} | self._privacy(id_) | self.about.get(id_, {})}

    def _privacy(self, room):
        return {"is_private": self._kind(room) != "channels"}

    def _conversations_open(self, fields):
        return {"channel": {"id": _direct_chat(fields["users"])}}

    def _conversations_members(self, fields):
        made = [id_[2:].lower() for id_ in self.channels.get(fields["channel"], {}).get("members", ())]
        listed = self.members.get(fields["channel"]) or made or (*USUAL_MEMBERS, "bot")
        names = [name for name in listed if name not in self.gone]
        start = int(fields.get("cursor", 0))
        return {
            "members": [f"U0{name.upper()}" for name in names[start : start + PAGE]],
            "response_metadata": {"next_cursor": str(start + PAGE) if len(names) > start + PAGE else ""},
        }

    def _files_info(self, fields):
        return {"file": self._files[fields["file"]]}

    def _access(self, fields):
        if {key: fields[key] for key in CLIENT} != self.client:
            return self.failure("bad_client_secret")
        if fields.get("grant_type") == "refresh_token":
            is_in_grace = self.clock() < self._spent.setdefault(fields["refresh_token"], self.clock()) + GRACE_S
            team, author, rotating = self.refresh_tokens.get(fields["refresh_token"]) if is_in_grace else None, "", True
        else:
            team, author, rotating, redirect = self._codes.pop(fields["code"], [None] * 4)
            if team and redirect != fields["redirect_uri"]:
                return self.failure("bad_redirect_uri")
        if team is None:
            return self.failure("invalid_refresh_token" if rotating else "invalid_code")
        token, refresh = f"xoxb-granted-to-{team}-{self._ts()}", f"xoxe-1-refreshing-{self._ts()}"
        if rotating:
            self.revoked |= {old for old in self.tokens if self.teams.get(old) == team}  # sooner than Slack does
            self.refresh_tokens[refresh], self._expiries[token] = team, self.clock() + TOKEN_LASTS_S
        self.tokens[token], self.teams[token] = self._bot_in(team), team
        granted = {"ok": True, "access_token": token, "team": {"id": team, "name": f"Team {team}"}}
        granted |= {"team": None, "is_enterprise_install": True} if team.startswith("E") else {}
        granted |= {"authed_user": {"id": f"U0{author.upper()}"}}
        return Response(granted | ({"refresh_token": refresh, "expires_in": TOKEN_LASTS_S} if rotating else {}))

    def _chat_postephemeral(self, fields):
        self.ephemeral_messages.append((fields["user"][2:].lower(), fields["text"]))
        return {}

    def _files_getuploadurlexternal(self, fields):
        self._uploads[file := f"F0{next(self._serial)}"] = {"length": int(fields["length"]), "name": fields["filename"]}
        return {"file_id": file, "upload_url": f"{self.url}/upload/{file}"}

    def _files_completeuploadexternal(self, fields):
        (file,) = json.loads(fields["files"])
        upload = self._uploads.pop(file["id"])
        if len(upload["bytes"]) != upload["length"]:
            return "file_not_found"
        room, thread = fields["channel_id"], fields.get("thread_ts")
        self.files.append((Place(room, thread), upload["name"], upload["bytes"]))
        shared = {
            "user": self._bot,
            "bot_id": "B0TEST",
            "files": [{"name": upload["name"], "size": upload["length"]} | file],
        }
        self.said.append(shared | {"channel": room, "thread_ts": thread, "ts": self._ts()})
        return {"files": [file]}

    def _parsed(self, fields):
        markup, blocks = fields.get("text", ""), fields.get("blocks") or []
        buttons = [button for block in blocks for button in block.get("elements", [])]
        if not markup.strip() or len(markup) > 4000:
            return "msg_too_long" if markup.strip() else "no_text"
        sections = [block["text"]["text"] for block in blocks if block["type"] == "section"]
        if any(len(section) > 3000 for section in sections):
            return "invalid_blocks"
        plans = [block for block in blocks if block["type"] == "plan"]
        if not slack_plans.is_valid(blocks) or (plans and not self.takes_plans):
            return "invalid_blocks"
        sections += [html.escape(slack_plans.shown(plan), quote=False) for plan in plans]
        markup = "\n".join(sections) or markup  # beside blocks, the text shows only in notifications
        if len({button["action_id"] for button in buttons}) < len(buttons):
            return "invalid_blocks"
        code = [html.unescape(block) for block in re.findall(r"```\n(.*?)\n```", markup, re.DOTALL)]
        links = [html.unescape(url) for url in re.findall(r"<([^<>|]+)[^<>]*>", markup)]
        text = html.unescape(re.sub(r"<(?:[^<>|]+\|)?([^<>]+)>", r"\1", markup))
        place, labelled = (
            Place(fields["channel"], fields.get("thread_ts")),
            {b["text"]["text"]: b["value"] for b in buttons},
        )
        return Shown(self._ts(), place, text, markup, code, links, fields, labelled)

    def _conversations_create(self, fields):
        name = fields["name"]
        if not re.fullmatch(r"[\w-]{1,80}", name) or name != name.lower() or fields["is_private"] not in ("1", "true"):
            return "invalid_name"
        if name in [channel["name"] for channel in self.channels.values()]:
            return "name_taken"
        channel = {"id": f"C0ROOM{next(self._serial)}", "name": name, "creator": BOT, "created": int(self.clock())}
        self.channels[channel["id"]], self.rooms[Place(channel["id"])] = channel | {"members": [BOT]}, name
        return {"channel": channel}

    def _users_conversations(self, fields):
        kinds = [KINDS[each] for each in fields.get("types", "public_channel").split(",")]
        if any(f"{kind}:read" not in self.scopes for kind in kinds):
            return "missing_scope"
        ours = [self.channels[place.room] for place in self.rooms]
        joined = [
            {"id": room, "name": room[2:].lower(), "creator": "U0OLIVIA", "created": 0}
            for room, team in self.teams_of_rooms.items()
            if team == self._team and room not in (*self.channels, *self.without_us)
        ]
        found, start = [each for each in ours + joined if self._kind(each["id"]) in kinds], int(fields.get("cursor", 0))
        return {
            "channels": [each | self._privacy(each["id"]) for each in found[start : start + PAGE]],
            "response_metadata": {"next_cursor": str(start + PAGE) if len(found) > start + PAGE else ""},
        }

    def _conversations_invite(self, fields):
        members = self.channels[fields["channel"]]["members"]
        return "already_in_channel" if fields["users"] in members else members.append(fields["users"]) or {}

    def _conversations_archive(self, fields):
        return {} if self.rooms.pop(Place(fields["channel"]), None) else "already_archived"

    def _conversations_replies(self, fields):
        ours = [(post.place.room, post.id) for post in self.posts]
        if (fields["channel"], fields["ts"]) not in {*self._messages, *ours, *self._roots()}:
            return "thread_not_found"
        found, start = self._history(fields), int(fields.get("cursor", 0))
        end = start + (PAGE if "oldest" in fields else 50)
        return {
            "messages": found[: min(start, 1)] * ("oldest" not in fields) + found[start:end],  # the first is repeated
            "response_metadata": {"next_cursor": str(end) if len(found) > end else ""},
        }

    def _roots(self):
        return ((said["channel"], said.get("thread_ts") or said["ts"]) for said in self.said)

    def _conversations_history(self, fields):
        found, start = self._history(fields)[::-1], int(fields.get("cursor", 0))
        end = start + min(int(fields["limit"]), 100)
        return {
            "messages": found[start:end],
            "response_metadata": {"next_cursor": str(end) if len(found) > end else ""},
        }

    def _history(self, fields):
        room, thread = fields["channel"], fields.get("ts")
        with_metadata = fields.get("include_all_metadata") in ("1", "true", True)
        ours = [
            {"ts": post.id, "text": post.markup, "user": self._bot, "bot_id": "B0TEST"}
            | ({"thread_ts": post.place.thread} if post.place.thread else {})
            | {"metadata": post.fields.get("metadata") if with_metadata else None}
            for post in self.posts
            if post.place == Place(room, thread) or (post.place.room, post.id) == (room, thread)
        ]
        others = [said for said in self.said if said["channel"] == room and _is_listed(said, thread)]
        oldest, latest = float(fields.get("oldest", 0)), float(fields.get("latest", "inf"))
        ends = (oldest, latest) if fields.get("inclusive") in ("1", "true", True) else ()
        found = (each for each in ours + others if oldest < float(each["ts"]) < latest or float(each["ts"]) in ends)
        replies = defaultdict(list)
        for post in self.posts:
            replies[post.place.room, post.place.thread].append(post.id)
        for said in self.said:
            replies[said["channel"], said.get("thread_ts")].append(said["ts"])
        listed = (self._in_history(room, each, replies[room, each["ts"]]) for each in found)
        return sorted(listed, key=lambda each: each["ts"])

    def _in_history(self, room, message, replies):
        """A message there names no room, has its reactions, and as a thread's root has the time of its last reply."""
        listed = {key: value for key, value in message.items() if key not in ONLY_IN_EVENTS} | {"type": "message"}
        if replies:
            listed |= {"thread_ts": message["ts"], "reply_count": len(replies), "latest_reply": max(replies)}
        if names := self.reactions.get((room, message["ts"])):
            listed |= {"reactions": [{"name": name, "users": [self._bot], "count": 1} for name in names]}
        return listed

    def _reactions_add(self, fields):
        message, name = (fields["channel"], fields["timestamp"]), fields["name"]
        if message not in self._messages:
            return "message_not_found"
        if name not in self.STATUSES:
            return "invalid_name"
        if name in self.reactions[message]:
            return "already_reacted"
        self.reactions[message].add(name)
        self._reactions[message].append(name)
        return {}

    def _reactions_remove(self, fields):
        showing = self.reactions[fields["channel"], fields["timestamp"]]
        if fields["name"] not in showing:
            return "no_reaction"
        showing.remove(fields["name"])
        self._uncover((fields["channel"], fields["timestamp"]), showing)
        return {}

    def _ts(self):
        return f"{int(self.clock())}.{next(self._serial):06d}"

    def _shared(self, post):
        if isinstance(post, Said):
            shared = {key: value for key, value in post.body["event"].items() if key in ("ts", "text", "files")}
            return shared | {"is_share": True, "channel_id": post.place.room}
        return {
            "is_share": True,
            "channel_id": post.place.room,
            "ts": post.id,
            "text": post.markup,
            "author_name": "Bot",
        }
