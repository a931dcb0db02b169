"""What people do in Teams, as activities.

The shapes follow the recordings in vercel/chat, and where those have none, Microsoft's documentation and SDK.
"""

import html
import json
import re
import uuid
from datetime import UTC, datetime
from urllib.parse import quote

from tests.fakes.chat import Place, Said
from tests.fakes.teams.state import BOT, GENERAL, PEOPLE, TEAM, TENANT, State, chat_id, user_id

US = {"id": BOT, "name": "Threadcrew"}
SCHEMA = "http://schema.skype.com"
_PREVIEW_CHARS = 200


def account(name):
    """Someone whom `PEOPLE` lacks has joined a meeting without signing in."""
    if name == "bot":
        return dict(US)
    return {"id": user_id(name), "name": name.title()} | ({"aadObjectId": PEOPLE[name]} if name in PEOPLE else {})


def mention_span(name, number=0):
    return f'<span itemtype="{SCHEMA}/Mention" itemscope="" itemid="{number}">{name}</span>'


def mention_entity(who):
    return {"type": "mention", "text": f"<at>{who['name']}</at>", "mentioned": {"id": who["id"], "name": who["name"]}}


class People(State):
    def __init__(self, *args):
        super().__init__(*args)
        self.invoke_responses = []
        self._said = {}

    def say(
        self, text, author="alice", after=None, *, room=GENERAL, mention=True, quoting=None, files=(), rich=None, **more
    ):
        """A new thread of a channel, a message in a chat, or one in the conversation of `after`.

        `<at>Bob</at>` mentions a person. `rich` is the HTML, where it is more than the text's lines.
        """
        room = after.place.room if after else room if ":" in room else f"19:{room}"
        if room == chat_id(author):
            self.open_direct_chat(author)
        id_, place = self.new_message(room, after and after.place.thread)
        is_named = mention and not room.startswith("a:")
        body = self._activity("message", place, author, id_) | _worded(text, rich, is_named=is_named)
        for file in files:
            self._attach(body, file)
        if quoting:
            self._quote(body, quoting)
        body["attachments"] += more.pop("attachments", [])
        self._said[id_] = account(author), text
        return Said(id_, place, body | {"localTimezone": "UTC"} | more)

    def mention_of(self, name):
        return f"<at>{name.title()}</at>"

    def forward(self, text, author="alice", after=None, *, comment="", **more):
        """The plain text does not tell a forward from its sender's own words. The original's author is not named."""
        rich = f'{_paragraphs(comment)}<blockquote itemtype="{SCHEMA}/Forward">{_paragraphs(text)}</blockquote>'
        return self.say(f"{comment}\n{text}", author, after, rich=rich, **{"room": chat_id(author)} | more)

    def edit(self, said, text):
        is_named = any(each.get("mentioned") == US for each in said.body["entities"])
        return self._change(said, "messageUpdate", "editMessage") | _worded(text, None, is_named=is_named)

    def delete(self, said):
        return self._change(said, "messageDelete", "softDeleteMessage")

    def undelete(self, said):
        return self._change(said, "messageUpdate", "undeleteMessage")

    def react(self, said, emoji, author="alice", *, removed=False):
        body = self._activity("messageReaction", said.place, author, said.id) | {"replyToId": said.id}
        del body["from"]["name"]
        return body | {"reactionsRemoved" if removed else "reactionsAdded": [{"type": emoji}]}

    def press(self, post, value, author="alice"):
        action = {"type": "Action.Execute", "verb": "press", "data": {"value": value}}
        return self._invoke("adaptiveCard/action", post, author, {"action": action, "trigger": "manual"})

    def submit(self, post, value, author="alice"):
        """A press as an old client sends it."""
        body = self._activity("message", post.place, author) | {"replyToId": post.id, "value": {"value": value}}
        return Said("", post.place, body)

    def answer_offer(self, offer, author="alice", *, accept=True):
        card = offer.fields["attachments"][0]["content"]
        value = {"type": "fileUpload", "action": "decline", "context": card["declineContext"]}
        if accept:
            value |= {"action": "accept", "context": card["acceptContext"], "uploadInfo": self.upload_info(offer)}
        return self._invoke("fileConsent/invoke", offer, author, value)

    def install(self, room=GENERAL, author="olivia"):
        """The two activities that adding the app sends."""
        self.conversations.add(room)
        joined = self._activity("conversationUpdate", Place(room), author) | {"membersAdded": [{"id": BOT}]}
        joined["channelData"] |= {"eventType": "teamMemberAdded"} if "team" in joined["channelData"] else {}
        return self._activity("installationUpdate", Place(room), author) | {"action": "add"}, joined

    def leave(self, room=GENERAL, author="olivia"):
        self.conversations.discard(room)
        return self._activity("installationUpdate", Place(room), author) | {"action": "remove"}

    def link(self, said):
        query = f"tenantId={TENANT}&groupId={uuid.UUID(int=7)}&parentMessageId={said.place.thread}&teamName=Acme%20Corp"
        query = query if said.place.thread else "context=" + quote('{"contextType":"chat"}')
        return f"https://teams.microsoft.com/l/message/{said.place.room}/{said.id}?{query}"

    def acknowledged(self, body, reply):
        if isinstance(body, dict) and body.get("name") == "adaptiveCard/action":
            self.invoke_responses.append(json.loads(reply))

    def _activity(self, kind, place, author, id_=None):
        scope = "personal" if place.room.startswith("a:") else "channel" if "tacv2" in place.room else "groupChat"
        conversation = {"conversationType": scope, "tenantId": TENANT} | (
            {} if scope == "personal" else {"isGroup": True}
        )
        data = {"channel": {"id": place.room}, "team": {"id": TEAM}} if scope == "channel" else {}
        data |= {"meeting": {"id": "MCMxOTptZWV0aW5n"}} if place.room.startswith("19:meeting_") else {}
        return {
            "type": kind,
            "id": id_ or f"f:{uuid.UUID(int=next(self._serial))}",
            "timestamp": datetime.fromtimestamp(self.clock(), UTC).strftime("%Y-%m-%dT%H:%M:%S.%f0Z"),
            "channelId": "msteams",
            "serviceUrl": self.service_url,
            "from": account(author),
            "conversation": conversation | {"id": place.room + (f";messageid={place.thread}" if place.thread else "")},
            "recipient": dict(US),
            "channelData": data | {"tenant": {"id": TENANT}},
        }

    def _change(self, said, kind, event):
        body = self._activity(kind, said.place, said.body["from"]["name"].lower(), said.id)
        body["channelData"]["eventType"] = event
        return body

    def _invoke(self, name, post, author, value):
        body = self._activity("invoke", post.place, author) | {"name": name, "replyToId": post.id, "value": value}
        return Said("", post.place, body)

    def _attach(self, body, file):
        """Only a picture comes in every scope. Outside a personal chat, any other file is at most a placeholder."""
        self.downloads[id_ := f"0-wus-d{next(self._serial)}"] = file
        rich, hosted = body["attachments"][0], f"{self.service_url}v3/attachments/{id_}/views/original"
        if file.media_type.startswith("image/"):
            source = f"https://us-api.asm.skype.com/v1/objects/{id_}/views/imgo"
            rich["content"] += f'<p><img itemscope="png" itemtype="{SCHEMA}/AMSImage" src="{source}" alt="image"></p>'
            body["attachments"].append({"contentType": "image/*", "contentUrl": hosted})
        elif body["conversation"]["conversationType"] != "personal":
            span = f'<span itemid="{id_}" itemscope="" itemtype="{SCHEMA}/InputExtension"></span>'
            rich["content"] += span if file.is_voice else f'<attachment id="{id_}"></attachment>'
        elif file.is_voice:
            body["attachments"].append({"contentType": file.media_type, "contentUrl": hosted})
        else:
            url = f"{self.url}/personal/alice/_layouts/15/download.aspx?UniqueId={id_}&tempauth=v1.e30"
            details = {"downloadUrl": url, "uniqueId": id_, "fileType": file.name.rpartition(".")[2]}
            info = {"contentType": "application/vnd.microsoft.teams.file.download.info", "name": file.name}
            body["attachments"].append(
                info | {"contentUrl": f"https://contoso.sharepoint.com/{id_}", "content": details}
            )

    def _quote(self, body, quoted):
        who, text = self._said.get(quoted.id) or (US, quoted.text)
        preview = text if len(text) <= _PREVIEW_CHARS else text[: _PREVIEW_CHARS - 1] + "…"
        reply = {"messageId": quoted.id, "senderId": who["id"], "senderName": who["name"], "preview": preview}
        body["entities"].append({"type": "quotedReply", "quotedReply": reply | {"time": quoted.id}})
        body["text"] = f'<quoted messageId="{quoted.id}"/>\r\n{body["text"]}'
        body["attachments"][0]["content"] = (
            f'<blockquote itemscope="" itemtype="{SCHEMA}/Reply" itemid="{quoted.id}">\r\n'
            f'<strong itemprop="mri" itemid="{who["id"]}">{who["name"]}</strong>'
            f'<span itemprop="time" itemid="{quoted.id}"></span>\r\n'
            f'<p itemprop="preview">{html.escape(preview)}</p>\r\n</blockquote>\r\n{body["attachments"][0]["content"]}'
        )


def _worded(text, rich, *, is_named):
    named = [US] * is_named + [account(name.lower()) for name in re.findall(r"<at>(\w+)</at>", text)]
    markup = rich or _paragraphs(text)
    if is_named:
        span = f"{mention_span(US['name'])}&nbsp;"
        markup = f"<p>{span}{markup[3:]}" if markup.startswith("<p>") else f"<p>{span}</p>{markup}"
    return {
        "text": f"<at>{US['name']}</at> {text}" if is_named else text,
        "textFormat": "plain",
        "attachments": [{"contentType": "text/html", "content": markup}],
        "entities": [*map(mention_entity, named), {"type": "clientInfo", "locale": "en-US", "platform": "Web"}],
    }


def _paragraphs(text):
    escaped = re.sub(r"&lt;at&gt;(\w+)&lt;/at&gt;", lambda found: mention_span(found[1]), html.escape(text, False))
    return "\r\n".join(f"<p>{line.replace('  ', '&nbsp; ') or '&nbsp;'}</p>" for line in escaped.split("\n"))
