"""What people do in Feishu, and the encrypted and signed webhooks that tell an app of it."""

import base64
import json
import re
from hashlib import sha256
from itertools import count

from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.fakes.chat import Place, Said
from tests.fakes.feishu.state import (
    APP,
    BOT,
    DIRECT_CHATS,
    ENCRYPT_KEY,
    GENERAL,
    NAMES,
    PEOPLE,
    RANDOM,
    TENANT,
    VERIFICATION_TOKEN,
    State,
    made_up,
    sender_named,
)

MONITOR = "cli_9f3ca975326b501b"
_PLACEHOLDER_CARD = {"title": None, "elements": [[{"tag": "text", "text": "请升级至最新版本客户端，以查看内容"}]]}


class People(State):
    def __init__(self, *args):
        super().__init__(*args)
        self.forwarded = {}
        """The messages inside each merged forward."""
        self.resigned = set()
        self._events = count()

    def say(self, text, author="alice", after=None, *, room=GENERAL, mention=True, quoting=None, files=(), **more):
        """A message in a chat, or in the conversation of `after`. `<@bob>` mentions a person.

        Only rich text can have both words and files. `kind` and `content` give any other type of message.
        """
        with self._lock:
            chat = self.chats[after.place.room if after else quoting.place.room if quoting else room]
            words, mentions = _worded(f"<@bot> {text}" if mention and chat.mode != "p2p" else text)
            kind, content = self._with_files(words, files) if files else ("text", {"text": words})
            kind, content = more.get("kind", kind), more.get("content", content)
            message = self._posted(chat, more.get("sender") or sender_named(author), kind, content, after, quoting)
            message |= {"mentions": mentions} if mentions else {}
            self.downloads |= {(message["message_id"], _key_of(file)): file for file in files}
            return self._said(message)

    def app_says(self, text, app=MONITOR, after=None, *, card=None, **more):
        sender = {"id": app, "id_type": "app_id", "sender_type": "app", "tenant_key": TENANT}
        more |= {"kind": "interactive", "content": card} if card else {}
        return self.say(text, after=after, mention=False, sender=sender, **more)

    def forward(self, *originals, author="alice", after=None, **more):
        """A merged forward of messages. A text stands for one that Carol wrote in another chat."""
        said = [
            self.say(each, "carol", room=RANDOM, mention=False) if isinstance(each, str) else each for each in originals
        ]
        more |= {"kind": "merge_forward", "content": "Merged and Forwarded Message"}
        forward = self.say("", author, after, mention=False, **more)
        own = [self.messages[each.id] | {"upper_message_id": forward.id} for each in said]
        self.forwarded[forward.id] = own + [nested for each in said for nested in self.forwarded.get(each.id, ())]
        return forward

    def thread_under(self, post):
        """Returns something to write after, in a thread under a message of ours."""
        return Said(post.id, Place(post.place.room, post.id), {})

    def react(self, said, emoji, author="alice"):
        who = {"operator_type": "app", "app_id": APP} if author == "bot" else {"operator_type": "user"}
        who |= {} if author == "bot" else {"user_id": _ids(PEOPLE[author])}
        added = {"message_id": said.id, "reaction_type": {"emoji_type": emoji}, "action_time": self._now_ms()}
        return self.event("im.message.reaction.created_v1", added | who)

    def edit(self, said, text):
        """Feishu documents no event for an edit. The one that is returned is what some apps report."""
        message, (words, mentions) = self.messages[said.id], _worded(text)
        message |= {"body": {"content": json.dumps({"text": words})}, "mentions": mentions}
        message |= {"updated": True, "update_time": self._now_ms()}
        return self._said(message, "im.message.updated_v1").body

    def delete(self, said):
        """Recalls a person's message, or a post of ours."""
        message = self.messages[said.id]
        message |= {"deleted": True, "body": {"content": "This message was recalled"}, "mentions": []}
        recall = {"message_id": said.id, "chat_id": message["chat_id"], "recall_time": self._now_ms()}
        return self.event("im.message.recalled_v1", recall | {"recall_type": "message_owner"})

    def press(self, post, value, author="alice", *, room=None):
        """`room` is a chat into which the card has been forwarded."""
        chat = self.chats[post.place.room]
        ours = f"@{PEOPLE[chat.members[0]]}" if chat.mode == "p2p" else chat.id
        drawn = next(_button_values(json.loads(self.messages[post.id]["body"]["content"])), None)
        action = {
            "tag": "button",
            "value": (drawn or {"room": ours, "thread": post.place.thread or ""}) | {"value": value},
        }
        operator = {"tenant_key": sender_named(author)["tenant_key"], **_ids(PEOPLE[author])}
        pressed = {"operator": operator, "token": self._id("c"), "action": action, "host": "im_message"}
        pressed["context"] = {"open_message_id": post.id, "open_chat_id": room or chat.id}
        return Said("", post.place, self.event("card.action.trigger", pressed, self._now_ms() + "000"))

    def join(self, name, room):
        chat = self.chats[room]
        chat.members = [*(each for each in chat.members if each != name), name]
        user = {"name": name.title(), "tenant_key": sender_named(name)["tenant_key"], "user_id": _ids(PEOPLE[name])}
        added = {"chat_id": room, "operator_id": _ids(PEOPLE["olivia"]), "external": chat.is_external, "users": [user]}
        return self.event("im.chat.member.user.added_v1", added | {"operator_tenant_key": TENANT}, self._now_ms())

    def remove_bot(self, room):
        self.chats[room].has_bot = False
        removal = {"chat_id": room, "operator_id": _ids(PEOPLE["olivia"]), "external": self.chats[room].is_external}
        return self.event("im.chat.member.bot.deleted_v1", removal | {"operator_tenant_key": TENANT})

    def deactivate(self, name):
        self.resigned.add(name)
        self.gone.add(name)
        person = _ids(PEOPLE[name]) | {"name": name.title(), "status": {"is_resigned": True}}
        return self.event("contact.user.deleted_v3", {"object": person, "old_object": {"open_id": PEOPLE[name]}})

    def challenge(self, word="ajls384kdjx98XX"):
        return {"challenge": word, "token": VERIFICATION_TOKEN, "type": "url_verification"}

    def event(self, kind, event, at=None):
        header = {"event_id": made_up("", next(self._events))[1:], "event_type": kind, "token": VERIFICATION_TOKEN}
        header |= {"create_time": at or str(int(self.clock() * 1000)), "app_id": APP, "tenant_key": TENANT}
        return {"schema": "2.0", "header": header, "event": event}

    def webhook(self, body, *, secret=None, age=0):
        """A challenge is encrypted, but not signed."""
        key, plain = secret or ENCRYPT_KEY, body if isinstance(body, bytes) else json.dumps(body).encode()
        vector, padder = sha256(plain).digest()[:16], padding.PKCS7(128).padder()
        encryptor = Cipher(algorithms.AES(sha256(key.encode()).digest()), modes.CBC(vector)).encryptor()
        sealed = vector + encryptor.update(padder.update(plain) + padder.finalize()) + encryptor.finalize()
        raw = json.dumps({"encrypt": base64.b64encode(sealed).decode()}).encode()
        now, nonce = str(int(self.clock() - age)), str(int.from_bytes(vector[:4]))
        headers = {"x-lark-request-timestamp": now, "x-lark-request-nonce": nonce}
        headers["x-lark-signature"] = sha256((now + nonce + key).encode() + raw).hexdigest()
        return "/feishu/events", {} if isinstance(body, dict) and "challenge" in body else headers, raw

    def acknowledged(self, body, reply):
        if isinstance(body, dict) and body.get("header", {}).get("event_type") == "card.action.trigger":
            assert isinstance(json.loads(reply), dict), "a client shows error 200672"

    def _posted(self, chat, sender, kind, content, after, quoting):
        if quoting and not (after and after.place.thread):
            return self._message(chat, sender, kind, content, self.messages[quoting.id])
        root = self.messages[after.place.thread] if after and after.place.thread else None
        return self._message(chat, sender, kind, content, root, in_thread=True)

    def _with_files(self, words, files):
        first = files[0]
        if words or len(files) > 1:
            return "post", {
                "title": "",
                "content": [[{"tag": "text", "text": words}], *([_inline(each)] for each in files)],
            }
        if first.is_voice:
            return "audio", {"file_key": _key_of(first), "duration": 2000}
        kind = "image" if _is_image(first) else "file"
        return kind, {key: value for key, value in _inline(first).items() if key != "tag"}

    def _said(self, message, kind="im.message.receive_v1"):
        chat, sender = self.chats[message["chat_id"]], message["sender"]
        kept = ("message_id", "root_id", "parent_id", "thread_id", "create_time", "update_time", "chat_id")
        sent = {key: message[key] for key in kept if key in message}
        sent |= {"chat_type": "p2p" if chat.mode == "p2p" else "group", "message_type": message["msg_type"]}
        sent["content"] = degraded(message)["body"]["content"]
        if mentions := message.get("mentions"):
            sent["mentions"] = [{"key": each["key"], "id": _ids(each["id"]), "name": each["name"]} for each in mentions]
        is_app = sender["sender_type"] == "app"
        writer = {"sender_id": _ids(made_up("ou", sender["id"]) if is_app else sender["id"])}
        writer |= {"sender_type": "bot" if is_app else "user", "tenant_key": sender["tenant_key"]}
        thread = message.get("root_id") if "thread_id" in message else None
        place = Place(chat.id, thread or (None if chat.id in DIRECT_CHATS.values() else message["message_id"]))
        return Said(message["message_id"], place, self.event(kind, {"sender": writer, "message": sent}))


def degraded(message):
    """A message as it is given unless the card as sent is asked for."""
    is_card = message["msg_type"] == "interactive" and not message["deleted"]
    if not (is_card and "schema" in json.loads(message["body"]["content"])):
        return message
    return message | {"body": {"content": json.dumps(_PLACEHOLDER_CARD)}}


def _worded(text):
    mentions = []

    def placeholder(found):
        id_ = BOT if found[1] == "bot" else PEOPLE[found[1]]
        mention = {"key": f"@_user_{len(mentions) + 1}", "id": id_, "id_type": "open_id"}
        mentions.append(mention | {"name": NAMES.get(id_, "test").title(), "tenant_key": TENANT})
        return mention["key"]

    return re.sub(f"<@(bot|{'|'.join(PEOPLE)})>", placeholder, text), mentions


def _ids(open_id):
    return {"open_id": open_id, "union_id": made_up("on", open_id), "user_id": None}


def _is_image(file):
    return file.media_type.startswith("image/")


def _key_of(file):
    return made_up("img_v3" if _is_image(file) else "file_v3", file)


def _inline(file):
    if _is_image(file):
        return {"tag": "img", "image_key": _key_of(file)}
    return {"tag": "media", "file_key": _key_of(file), "file_name": file.name}


def _button_values(part):
    if isinstance(part, dict) and part.get("type") == "callback":
        yield part["value"]
    for each in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from _button_values(each)
