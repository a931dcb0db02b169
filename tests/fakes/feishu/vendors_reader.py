"""Has Feishu's own SDK take the webhooks on standard input, and prints each response with what the SDK parsed.

It runs in `.venv-lark`, because the SDK needs an older websockets than ours.
"""

import json
import sys

import lark_oapi as lark


def main():
    given, parsed, results = json.load(sys.stdin), [], []

    def keep(event):
        parsed.append(json.loads(lark.JSON.marshal(event)))
        return {}  # the response to a press

    handler = (
        lark.EventDispatcherHandler.builder(given["encrypt_key"], given["verification_token"])
        .register_p2_im_message_receive_v1(keep)
        .register_p2_im_message_recalled_v1(keep)
        .register_p2_im_message_reaction_created_v1(keep)
        .register_p2_im_chat_member_user_added_v1(keep)
        .register_p2_im_chat_member_bot_deleted_v1(keep)
        .register_p2_contact_user_deleted_v3(keep)
        .register_p2_card_action_trigger(keep)
        .register_p2_customized_event("im.message.updated_v1", keep)
        .build()
    )
    for path, headers, body in given["webhooks"]:
        request = lark.RawRequest()
        request.uri, request.body = path, body.encode()
        request.headers = {name.title(): value for name, value in headers.items()}
        response = handler.do(request)
        results.append([response.status_code, response.content.decode(), parsed.pop() if parsed else None])
    print(json.dumps(results))


if __name__ == "__main__":
    main()
