"""Runs the long connection of Feishu's own SDK, in `.venv-lark`, until it is ended.

It first prints what the SDK reads in the given frames, and how it writes that. Then it prints each message's text.
"""

import json
import sys

import lark_oapi as lark
from lark_oapi.event.callback.model.p2_card_action_trigger import P2CardActionTriggerResponse
from lark_oapi.ws.pb.pbbp2_pb2 import Frame


def parsed(content):
    frame = Frame.FromString(bytes.fromhex(content))
    fields = [frame.SeqID, frame.LogID, frame.service, frame.method, frame.payload.decode()]
    return [*fields, {each.key: each.value for each in frame.headers}, frame.SerializeToString().hex()]


def main():
    given = json.loads(sys.argv[1])
    print(json.dumps([parsed(each) for each in given["frames"]]), flush=True)
    handler = lark.EventDispatcherHandler.builder("", "")
    handler.register_p2_im_message_receive_v1(lambda data: print(data.event.message.content, flush=True))
    handler.register_p2_card_action_trigger(lambda _: P2CardActionTriggerResponse({}))
    app = given["app_id"], given["app_secret"]
    lark.ws.Client(*app, lark.LogLevel.CRITICAL, handler.build(), given["api_url"]).start()


if __name__ == "__main__":
    main()
