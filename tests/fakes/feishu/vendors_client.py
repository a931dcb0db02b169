"""Has Feishu's own SDK make a bot's calls to a fake, and prints the `data` of each response as sent and as parsed.

It runs in `.venv-lark`, because the SDK needs an older websockets than ours.
"""

import io
import json
import sys

import lark_oapi as lark
from lark_oapi.api.im import v1 as im


def built(model, **fields):
    builder = model.builder()
    for name, value in fields.items():
        getattr(builder, name)(value)
    return builder.build()


def named(name, content):
    return name, io.BytesIO(bytes.fromhex(content))


def main():
    given, results = json.load(sys.stdin), []
    client = lark.Client.builder().app_id(given["app_id"]).app_secret(given["app_secret"]).domain(given["api_url"])
    api, contents, uuids = client.build().im.v1, iter(given["contents"]), iter(given["uuids"])

    def call(method, name, body=None, **fields):
        fields |= {"request_body": built(getattr(im, f"{name}RequestBody"), **body)} if body else {}
        response = method(built(getattr(im, f"{name}Request"), **fields))
        assert response.success(), (name, response.code)
        data = getattr(response, "data", None)
        results.append([json.loads(response.raw.content)["data"], json.loads(lark.JSON.marshal(data) or "{}")])
        return data

    def message(kind):
        return {"msg_type": kind, "content": next(contents), "uuid": next(uuids)}

    def reply(kind):
        body = message(kind) | {"reply_in_thread": True}
        return call(api.message.reply, "ReplyMessage", body, message_id=given["request"]).message_id

    for kind, receiver in (("chat_id", given["chat"]), ("open_id", given["person"])):
        call(
            api.message.create, "CreateMessage", message("interactive") | {"receive_id": receiver}, receive_id_type=kind
        )
    posted = reply("interactive")
    call(api.message.patch, "PatchMessage", {"content": next(contents)}, message_id=posted)
    call(api.message.delete, "DeleteMessage", message_id=posted)

    reactions, on = api.message_reaction, {"message_id": given["request"]}
    call(reactions.create, "CreateMessageReaction", {"reaction_type": built(im.Emoji, emoji_type="DONE")}, **on)
    (ours,) = call(reactions.list, "ListMessageReaction", reaction_type="DONE", page_size=50, **on).items
    call(reactions.delete, "DeleteMessageReaction", reaction_id=ours.reaction_id, **on)

    call(api.image.create, "CreateImage", {"image_type": "message", "image": named("a.png", given["image"])})
    reply("image")
    voice = {"file_type": "opus", "file_name": "a.ogg", "duration": 2500, "file": named("a.ogg", given["voice"])}
    call(api.file.create, "CreateFile", voice)
    reply("audio")

    group = {"name": "Topic", "chat_mode": "group", "chat_type": "private"}
    chat = {"chat_id": call(api.chat.create, "CreateChat", group, uuid=next(uuids)).chat_id}
    members, person, bot = api.chat_members, {"id_list": [given["person"]]}, {"id_list": [given["app_id"]]}
    call(members.create, "CreateChatMembers", person, member_id_type="open_id", succeed_type=2, **chat)
    call(members.delete, "DeleteChatMembers", bot, member_id_type="app_id", **chat)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
