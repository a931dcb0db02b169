"""The calls that read Feishu's messages, files, chats and people."""

from tests.fakes.feishu.people import People, degraded
from tests.fakes.feishu.state import MEMBERS, NAMES, PEOPLE, TENANT, Refusal, route, sender_named
from tests.fakes.server import Response


class Reads(People):
    def __init__(self, *args):
        super().__init__(*args)
        self.contacts = set(MEMBERS)
        """The people within the app's range of contacts."""
        self.invisible = set()
        """The ids of the messages from before the bot joined a chat that hides its history."""
        self.chat_settings = {}
        """For a chat's id, the fields in which its description differs from the usual."""

    @route("GET im/v1/messages/{}")
    def _get_message(self, fields, message_id):
        message = self._visible(message_id, 230050)
        said = [message | {"body": {}}] if message["deleted"] else [message, *self.forwarded.get(message_id, ())]
        return {"items": [_as_asked(each, fields) for each in said]}

    @route("GET im/v1/messages")
    def _list_messages(self, fields):
        kind, id_ = fields.get("container_id_type"), fields.get("container_id")
        if kind == "thread" and not fields.keys() & {"start_time", "end_time"}:
            found = [each for each in self.messages.values() if each.get("thread_id") == id_]
            self._joined(found[0]["chat_id"] if found else None)
        elif kind == "chat":
            found = self._in_chat(self._joined(id_), fields)
        else:
            raise Refusal(230001)
        found = [each for each in found if each["message_id"] not in self.invisible]
        page = _page(found[::-1] if fields.get("sort_type") == "ByCreateTimeDesc" else found, fields, 50)
        return page | {"items": [_as_asked(each, fields) for each in page["items"]]}

    @route("GET im/v1/messages/{}/resources/{}")
    def _download(self, fields, message_id, key):
        message = self._visible(message_id, 234040)
        if message["msg_type"] in ("merge_forward", "interactive"):
            raise Refusal(234043)
        file = None if message["deleted"] else self.downloads.get((message_id, key))
        if file is None or fields.get("type") != ("image" if key.startswith("img") else "file"):
            raise Refusal(234003)
        return Response(file.content, 200, {"Content-Type": file.media_type})

    @route("GET im/v1/chats")
    def _list_chats(self, fields):
        chats = [each for each in self.chats.values() if each.has_bot and each.mode != "p2p" and not each.is_dissolved]
        return _page([{"chat_id": each.id, **self._summary(each)} for each in chats], fields, 100)

    @route("GET im/v1/chats/{}")
    def _get_chat(self, _, chat_id):
        if (chat := self.chats.get(chat_id)) is None:
            raise Refusal(232006)
        known = {"name": chat.name, "chat_status": "dissolved" if chat.is_dissolved else "normal"}
        if not chat.has_bot:
            return known
        known = self._summary(chat) | known | {"chat_mode": chat.mode}
        group = {"chat_type": "public" if chat.is_public else "private", "membership_approval": "no_approval_required"}
        group["restricted_mode_setting"] = {"status": False}
        return known | ({} if chat.mode == "p2p" else group) | self.chat_settings.get(chat_id, {})

    @route("GET im/v1/chats/{}/members")
    def _list_members(self, fields, chat_id):
        names = [name for name in self._joined(chat_id, 232011).members if name not in self.gone]
        members = [{"member_id": PEOPLE[name], "member_id_type": "open_id", "name": name.title()} for name in names]
        members = [each | {"tenant_key": sender_named(NAMES[each["member_id"]])["tenant_key"]} for each in members]
        return _page(members, fields, 100) | {"member_total": len(members)}

    @route("GET contact/v3/users/{}")
    def _get_user(self, _, open_id):
        if (name := NAMES.get(open_id)) not in self.contacts:
            raise Refusal(41050)
        status = {"is_activated": True, "is_exited": False, "is_frozen": False, "is_resigned": name in self.resigned}
        return {"user": {"open_id": open_id, "name": name.title(), "status": status, "is_tenant_manager": False}}

    def _visible(self, message_id, otherwise):
        if message_id in self.invisible:
            raise Refusal(otherwise)
        self._joined(self._known(message_id)["chat_id"])
        return self.messages[message_id]

    def _in_chat(self, chat, fields):
        """Only a topic group lists its threads' replies."""
        since, until = float(fields.get("start_time", 0)), float(fields.get("end_time", "inf"))
        has_replies, threads = chat.mode == "topic" and fields.get("only_thread_root_messages") != "true", {}
        for message in (each for each in self.messages.values() if each["chat_id"] == chat.id):
            is_first = threads.setdefault(message.get("thread_id", message["message_id"]), message) is message
            if (is_first or has_replies) and since <= int(message["create_time"]) / 1000 <= until:
                yield message

    def _summary(self, chat):
        owner = {} if chat.owner == "bot" else {"owner_id": PEOPLE[chat.owner], "owner_id_type": "open_id"}
        known = {"name": chat.name, "description": getattr(chat, "description", ""), "chat_status": "normal"}
        return known | owner | {"external": chat.is_external, "tenant_key": TENANT}


def _as_asked(message, fields):
    sender = message["sender"]
    if fields.get("with_sender_name") == "true":
        message = message | {"sender": sender | {"sender_name": NAMES.get(sender["id"], "monitor").title()}}
    return message if fields.get("card_msg_content_type") == "user_card_content" else degraded(message)


def _page(everything, fields, largest):
    start, size = int(fields.get("page_token", "page0")[4:]), int(fields.get("page_size", 20))
    if not 1 <= size <= largest:
        raise Refusal(99992402)
    has_more = start + size < len(everything)
    return {
        "items": everything[start : start + size],
        "has_more": has_more,
        "page_token": f"page{start + size}" * has_more,
    }
