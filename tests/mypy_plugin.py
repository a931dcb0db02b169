"""A mypy plugin that checks the names and types of the fields that are passed to `Record.replace`."""

from collections.abc import Callable
from functools import partial

from mypy.nodes import ARG_NAMED_OPT, TypeInfo
from mypy.plugin import MethodSigContext, Plugin
from mypy.types import CallableType

DOMAIN = "threadcrew.domain"
RECORD = f"{DOMAIN}.record.Record"
FORWARDERS = {
    f"{DOMAIN}.federation.shared_rooms.Backlog.with_changes": f"{DOMAIN}.federation.shared_rooms.GuestRequest",
    f"{DOMAIN}.task.task.Task.attempted": f"{DOMAIN}.task.task.Attempt",
    f"{DOMAIN}.task.task.Task.placed": f"{DOMAIN}.task.placements.Placement",
    f"{DOMAIN}.task.transcripts.Transcript.with_call": f"{DOMAIN}.task.transcripts.ToolCall",
    "threadcrew.accounts.sign_in_links.issue": f"{DOMAIN}.people.accounts.Pass",
    "threadcrew.api.routes.accounts._link": f"{DOMAIN}.people.accounts.Pass",
    "threadcrew.app.installation_worker.checks._conclude": f"{DOMAIN}.people.installations.Installation",
    "threadcrew.tasks.commands.links.accept": f"{DOMAIN}.people.installations.Installation",
    "threadcrew.tasks.commands.links.issue": f"{DOMAIN}.people.codes.Code",
    "threadcrew.tasks.commands.logins.add_pass": f"{DOMAIN}.people.accounts.Pass",
    "threadcrew.tasks.revocation._evict": f"{DOMAIN}.people.installations.Eviction",
    "threadcrew.app.erasure._Pass._update": f"{DOMAIN}.messages.tombstones.Tombstone",
}
"""Functions that pass their `**changes` on to `replace`, and the record that each of them changes."""


class RecordPlugin(Plugin):
    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], CallableType] | None:
        owner, _, method = fullname.rpartition(".")
        changed = owner if method == "replace" else FORWARDERS.get(fullname)
        found = self.lookup_fully_qualified(changed) if changed else None
        if found and isinstance(found.node, TypeInfo) and found.node.has_base(RECORD):
            return partial(_with_fields, found.node)
        return None

    get_function_signature_hook = get_method_signature_hook


def _with_fields(record: TypeInfo, context: MethodSigContext) -> CallableType:
    """Puts the arguments of the record's constructor, as optional keywords, in the place of `**changes`."""
    method, constructor = context.default_signature, record["__init__"].type
    fields = dict(zip(constructor.arg_names[1:], constructor.arg_types[1:], strict=True))
    names = [name for name in fields if name not in method.arg_names]
    types = [fields[name] for name in names]
    return method.copy_modified(
        arg_names=[*method.arg_names[:-1], *names],
        arg_types=[*method.arg_types[:-1], *types],
        arg_kinds=[*method.arg_kinds[:-1], *[ARG_NAMED_OPT] * len(names)],
    )


def plugin(version: str) -> type[Plugin]:
    return RecordPlugin
