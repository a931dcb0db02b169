"""What a bot can do in Feishu: post, edit, react, upload and make groups, within the documented limits."""

import json
from collections import defaultdict

from tests.fakes.chat import Place, Shown
from tests.fakes.feishu.cards import Reading
from tests.fakes.feishu.state import APP, DIRECT_CHATS, MEMBERS, NAMES, US, Chat, Refusal, State, route

LARGEST_CARD, LARGEST_IMAGE, LARGEST_FILE = 30 * 1024, 10 * 2**20, 30 * 2**20
UUID_LASTS_S, CHAT_UUID_LASTS_S, EDITABLE_FOR_S = 3600, 10 * 3600, 14 * 86400
CALLS_PER_S = 5
EMOJI = {"OnIt", "THINKING", "DONE", "CrossMark", "GeneralDoNotDisturb", "THUMBSUP", "Typing", "OK", "SMILE"}
"""Some of the documented names, whose case matters."""

_IMAGE_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"BM")
_MESSAGE_TYPES = {"opus": "audio", "mp4": "media"} | dict.fromkeys(("pdf", "doc", "xls", "ppt", "stream"), "file")


class Writes(State):
    def __init__(self, *args):
        super().__init__(*args)
        self.pinged = []
        self.uploads = {}
        """By key: the type of message that can carry it, its fields, and the file."""
        self.rate_limited = 0
        """How many calls exceeded five a second."""
        self._uuids, self._recent = {}, defaultdict(list)

    @route("POST im/v1/messages")
    def _send(self, fields):
        receiver = fields.get("receive_id")
        if fields.get("receive_id_type") == "open_id":
            if NAMES.get(receiver) not in set(MEMBERS) - self.gone:
                raise Refusal(230013)
            receiver = DIRECT_CHATS[NAMES[receiver]]
        elif fields.get("receive_id_type") != "chat_id":
            raise Refusal(99992402)
        return self._once(fields, UUID_LASTS_S, lambda: self._add(self._joined(receiver), fields))

    @route("POST im/v1/messages/{}/reply")
    def _reply(self, fields, id_):
        def reply():
            parent, in_thread = self._existing(id_, 230011), fields.get("reply_in_thread", False)
            chat = self._joined(parent["chat_id"])
            if in_thread and not chat.has_threads:
                raise Refusal(230071)
            return self._add(chat, fields, parent, in_thread=in_thread)

        return self._once(fields, UUID_LASTS_S, reply)

    @route("PATCH im/v1/messages/{}")
    def _patch(self, fields, id_):
        message = self._existing(id_, 230011)
        if message["sender"] != US or message["msg_type"] != "interactive":
            raise Refusal(230001)
        if self.clock() - int(message["create_time"]) / 1000 > EDITABLE_FOR_S:
            raise Refusal(230031)
        self._joined(message["chat_id"])
        reading = self._read_card(fields["content"])
        self._count_call(id_)
        message |= {"body": {"content": fields["content"]}, "updated": True, "update_time": self._now_ms()}
        old, new = self._post(message["chat_id"], id_), self._shown(message, reading)
        self._edited(old, new)
        old.code, old.links, old.fields = new.code, new.links, new.fields

    @route("DELETE im/v1/messages/{}")
    def _recall(self, _, id_):
        message = self._existing(id_, 230110)
        if message["sender"] != US:
            raise Refusal(230026)
        message |= {"deleted": True, "body": {"content": "This message was recalled"}}
        self.posts[:] = [post for post in self.posts if post.id != id_]

    @route("POST ephemeral/v1/send")
    def _send_ephemeral(self, fields):
        chat, name = self._joined(fields.get("chat_id")), NAMES.get(fields.get("open_id"))
        if chat.mode != "group" or name not in chat.members or fields.get("msg_type") != "interactive":
            raise Refusal(230001)
        self.ephemeral_messages.append((name, self._read_card(json.dumps(fields["card"])).text))
        return {"message_id": self._id("om")}

    @route("POST im/v1/messages/{}/reactions")
    def _add_reaction(self, fields, id_):
        message, kind = self._existing(id_, 231003), fields["reaction_type"]
        if kind["emoji_type"] not in EMOJI:
            raise Refusal(231001)
        self._joined(message["chat_id"], 231008)
        us, shown = {"operator_id": APP, "operator_type": "app"}, self.reactions.setdefault(id_, [])
        if known := next((each for each in shown if (each["operator"], each["reaction_type"]) == (us, kind)), None):
            return known
        reaction_id = self._id("ZCaC*x")  # the real ones have asterisks too
        shown.append({"reaction_id": reaction_id, "operator": us, "action_time": self._now_ms(), "reaction_type": kind})
        self._reactions[message["chat_id"], id_].append(kind["emoji_type"])
        return shown[-1]

    @route("GET im/v1/messages/{}/reactions")
    def _list_reactions(self, fields, id_):
        self._existing(id_, 231003)
        start, size = int(fields.get("page_token") or 0), int(fields.get("page_size", 20))
        if size > 50:
            raise Refusal(99992402)
        shown = self.reactions.get(id_, [])
        found = [each for each in shown if fields.get("reaction_type") in (None, each["reaction_type"]["emoji_type"])]
        has_more = len(found) > start + size
        return {"items": found[start : start + size], "has_more": has_more, "page_token": str(start + size) * has_more}

    @route("DELETE im/v1/messages/{}/reactions/{}")
    def _remove_reaction(self, _, id_, reaction_id):
        message, shown = self._existing(id_, 231003), self.reactions.get(id_, [])
        if not (reaction := next((each for each in shown if each["reaction_id"] == reaction_id), None)):
            raise Refusal(231011)
        if reaction["operator"]["operator_id"] != APP:
            raise Refusal(231007)
        shown.remove(reaction)
        ours = [each["reaction_type"]["emoji_type"] for each in shown if each["operator"]["operator_id"] == APP]
        self._uncover((message["chat_id"], id_), ours)
        return reaction

    @route("POST im/v1/images")
    def _upload_image(self, fields):
        if fields.get("image_type") != "message":
            raise Refusal(234001)
        if not _sized(fields["image"], LARGEST_IMAGE).startswith(_IMAGE_SIGNATURES):
            raise Refusal(234011)
        self.uploads[key := self._id("img_v3")] = "image", fields, fields["image"]
        return {"image_key": key}

    @route("POST im/v1/files")
    def _upload_file(self, fields):
        if not (fields.get("file_type") in _MESSAGE_TYPES and fields.get("file_name")):
            raise Refusal(234001)
        file = _sized(fields["file"], LARGEST_FILE)
        self.uploads[key := self._id("file_v3")] = _MESSAGE_TYPES[fields["file_type"]], fields, file
        return {"file_key": key}

    @route("POST im/v1/chats")
    def _create_chat(self, fields):
        def create():
            chat = Chat(self._id("oc"), fields["name"], is_public=fields.get("chat_type") == "public", owner="bot")
            chat.members, self.chats[chat.id], self.rooms[Place(chat.id)] = [], chat, chat.name
            return {"chat_id": chat.id, "name": chat.name, "chat_mode": "group", "external": False}

        return self._once(fields, CHAT_UUID_LASTS_S, create)

    @route("POST im/v1/chats/{}/members")
    def _add_members(self, fields, chat_id):
        chat, names = self._joined(chat_id, 232011), [NAMES.get(id_) for id_ in fields["id_list"]]
        if fields.get("member_id_type", "open_id") != "open_id" or None in names:
            raise Refusal(232043)
        if not (chat.is_external or set(names) <= set(MEMBERS)):
            raise Refusal(232028)
        chat.members += [name for name in names if name not in chat.members]
        return {"invalid_id_list": [], "not_existed_id_list": [], "pending_approval_id_list": []}

    @route("DELETE im/v1/chats/{}/members")
    def _leave_chat(self, fields, chat_id):
        chat = self._joined(chat_id, 232011)
        if (fields.get("member_id_type"), fields["id_list"]) != ("app_id", [APP]):
            raise Refusal(232027)
        self.rooms.pop(Place(chat_id), None)
        if chat.owner == "bot" and not chat.members:
            raise Refusal(232029)
        chat.has_bot, chat.owner = False, chat.members[0] if chat.owner == "bot" else chat.owner
        return {"invalid_id_list": []}

    def _once(self, fields, lasts_s, make):
        if len(uuid := fields.get("uuid", "")) > 50:
            raise Refusal(99992402)
        made_at, made = self._uuids.get(uuid, (0, None))
        if not (uuid and made and self.clock() - made_at < lasts_s):
            self._uuids[uuid] = self.clock(), (made := make())
        return made

    def _add(self, chat, fields, parent=None, *, in_thread=False):
        kind, content = fields["msg_type"], fields["content"]
        if not isinstance(content, str):
            raise Refusal(99992402)
        if kind == "interactive":
            reading = self._read_card(content)
        else:
            key = json.loads(content).get("image_key" if kind == "image" else "file_key")
            if key not in self.uploads or self.uploads[key][0] != kind:
                raise Refusal(230055)
        self._count_call(chat.id)
        message = self._message(chat, US, kind, content, parent, in_thread=in_thread)
        if kind == "interactive":
            self.pinged += reading.pinged
            self.posts.append(self._shown(message, reading))
        else:
            _, about, file = self.uploads[key]
            named = {"file_name": about["file_name"]} if kind == "file" else {}
            message["body"]["content"] = json.dumps(json.loads(content) | named, ensure_ascii=False)
            self.files.append((self._place_of(message), about.get("file_name", file.name), bytes(file)))
        return message

    def _read_card(self, content):
        if len(self._request.raw) > LARGEST_CARD:
            raise Refusal(230025)
        return Reading(json.loads(content))

    def _shown(self, message, reading):
        """`fields` is the message with `values`, which has each button's whole value by ours."""
        values = {each["value"]: each for each in reading.buttons.values()}
        buttons = {label: each["value"] for label, each in reading.buttons.items()}
        parts = reading.text, reading.markup, reading.code, reading.links, message | {"values": values}, buttons
        return Shown(message["message_id"], self._place_of(message), *parts)

    def _count_call(self, target):
        now = self.clock()
        self._recent[target] = recent = [at for at in self._recent[target] if at > now - 1]
        if len(recent) >= CALLS_PER_S:
            self.rate_limited += 1
            raise Refusal(230020)
        recent.append(now)

    def _existing(self, id_, otherwise):
        if (message := self._known(id_))["deleted"]:
            raise Refusal(otherwise)
        return message


def _sized(file, largest):
    if not 0 < len(file) <= largest:
        raise Refusal(234006 if file else 234010)
    return file
