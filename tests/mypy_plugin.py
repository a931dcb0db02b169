"""A mypy plugin that checks the names and types of the fields that are passed to `Record.replace`."""

from collections.abc import Callable
from functools import partial

from mypy.nodes import ARG_NAMED_OPT, TypeInfo
from mypy.plugin import MethodSigContext, Plugin
from mypy.types import CallableType

DOMAIN = "threadcrew.domain"
RECORD = f"{DOMAIN}.record.Record"
FORWARDERS = {
    f"{DOMAIN}.federation.shared_rooms.Backlog.changing": f"{DOMAIN}.federation.shared_rooms.GuestRequest",
    f"{DOMAIN}.task.task.Task.attempted": f"{DOMAIN}.task.task.Attempt",
    f"{DOMAIN}.task.task.Task.placed": f"{DOMAIN}.task.placements.Placement",
    f"{DOMAIN}.task.transcripts.Transcript.with_call": f"{DOMAIN}.task.transcripts.ToolCall",
}
"""Methods that pass their `**changes` on to `replace`, and the record that each of them changes."""


class RecordPlugin(Plugin):
    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], CallableType] | None:
        owner, _, method = fullname.rpartition(".")
        changed = owner if method == "replace" else FORWARDERS.get(fullname)
        found = self.lookup_fully_qualified(changed) if changed else None
        if found and isinstance(found.node, TypeInfo) and found.node.has_base(RECORD):
            return partial(_with_fields, found.node)
        return None


def _with_fields(record: TypeInfo, context: MethodSigContext) -> CallableType:
    """Puts the arguments of the record's constructor, as optional keywords, in the place of `**changes`."""
    method, constructor = context.default_signature, record["__init__"].type
    names, types = constructor.arg_names[1:], constructor.arg_types[1:]
    return method.copy_modified(
        arg_names=[*method.arg_names[:-1], *names],
        arg_types=[*method.arg_types[:-1], *types],
        arg_kinds=[*method.arg_kinds[:-1], *[ARG_NAMED_OPT] * len(names)],
    )


def plugin(version: str) -> type[Plugin]:
    return RecordPlugin
