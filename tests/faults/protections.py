"""Removes one protection from the running code, to show that the schedules notice.

A protection is cut out of its function's source. Schedules then run until the guarantee that it serves breaks: at most
1,000, and only those with the scene, platform and faults that it names.
"""

import inspect
from contextlib import contextmanager
from pkgutil import resolve_name
from textwrap import dedent
from types import CodeType
from typing import NamedTuple

from tests.faults.stages import OUTSIDE


class Protection(NamedTuple):
    guarantee: int
    function: str
    code: str
    without: str
    needs: str = ""
    """What a schedule must have to be worth trying, in the words of `Stage.has`."""


_OUTSIDE = " ".join(OUTSIDE)
_PEERS_FILES = f"peer {_OUTSIDE}"
_FEISHU_IS_AUTHENTIC = "platforms.feishu.inbound:FeishuInbound.is_authentic"
_TEAMS_IS_AUTHENTIC = "platforms.teams.inbound:TeamsInbound.is_authentic"
_TEAMS_TOKEN = "platforms.teams.tokens:TokenVerifier.service_url"

PROTECTIONS = {
    "503 on a storage fault": Protection(
        1, "intake.webhooks:handle_webhook", "Reply(503", "Reply(200", "slack telegram error"
    ),
    "a second delivery is acknowledged": Protection(
        1,
        "intake.reception:receive",
        "return _duplicate_of(deployment, known, message)",
        "raise DuplicateWrite",
        "alone slack telegram",
    ),
    "an attempt is claimed once": Protection(
        2, "domain.task.lifecycle:claim", "task.attempt.claimed", "False", "queue signal freeze"
    ),
    "a direct task is begun once": Protection(
        2, "app.direct_start:_is_unbegun", " and not task.attempts", "", "queue signal freeze"
    ),
    "looking for a post in doubt": Protection(
        2, "delivery.attempt:DeliveryAttempt.call", "look() if was_in_doubt else ", "", "slack"
    ),
    "a host's step is not run again": Protection(
        2,
        "domain.hosts.host_steps:withdraw",
        "remote_steps.fail(task, why)",
        "basic_rules.wake(task.replace(attempt=None))",
        "host",
    ),
    "the notice of a pause": Protection(
        3,
        "tasks.transaction:Transaction._write_task",
        "isinstance(effect, Content)",
        "isinstance(effect, Content) and not (task.reason and isinstance(effect, Notice))",
        "alone signal",
    ),
    "an outage is waited out": Protection(3, "domain.task.attempt_end:fail", "if result.outage:", "if False:", "alone"),
    "an event's idempotency key": Protection(
        2, "intake.events:receive", "receipt and now < receipt.until", "False", "triggers"
    ),
    "the write condition of a trigger's storm": Protection(
        9,
        "store.writes.triggers:TriggerWrites.put_trigger",
        "self._replace(keys.trigger(trigger.name), trigger, trigger.due_at)",
        "self._put(keys.trigger(trigger.name), trigger)",
        "triggers freeze",
    ),
    "an event stays due until it has its task": Protection(
        3, "store.writes.triggers:TriggerWrites.put_due_event", "self._now + _SIGNAL_TAKES_S", "None", "triggers"
    ),
    "a conversation's write condition": Protection(
        4, "store.batch:Batch.put_conversation", "._replace(", "._put(", "queue freeze"
    ),
    "a worker's attempt number": Protection(
        4, "domain.task.lifecycle:holds", "task.attempt.number == number", "True", "queue signal"
    ),
    "the sweeper's recovery of tasks": Protection(4, "app.sweeper:sweep", "in overdue.tasks:", "in ():", "signal"),
    "the sweeper's flush of posts": Protection(
        4, "app.sweeper:sweep", "*map(FlushOutbox, overdue.conversations), ", "", "signal"
    ),
    "the sweeper's sending of peer messages": Protection(
        4, "app.sweeper:sweep", "map(FlushPeerOutbox, overdue.peers)", "()", "peer signal"
    ),
    "the lease on refreshing a token": Protection(
        4, "domain.connections.connection:Connection.leased", "now < self.refreshing_until", "False", "refreshes freeze"
    ),
    "a rotated token outlasts a storage fault": Protection(
        4, "app.connection_worker.refresh:_keep", "in _PAUSES_S:", "in ():", "refreshes error"
    ),
    "a sign-in ends the waits for it": Protection(
        4, "tasks.connections:complete", "stored.holder != TEAM", "False", "accounts"
    ),
    "consent comes before a personal call": Protection(
        6, "tasks.consents:missing", "if key not in agreed", "if False", "accounts"
    ),
    "only a connection's person consents": Protection(
        6,
        "features.connections.questions:answer",
        "holder != own_identity(task.address, task.author)",
        "False",
        "accounts",
    ),
    "a lease's end": Protection(
        4,
        "domain.task.attempt_end:outcome",
        "attempt.lease_until <= now",
        "attempt.peer and attempt.lease_until <= now",
        "alone crash",
    ),
    "a conversation's turn": Protection(
        4,
        "domain.messages.conversations:Conversation.following",
        "queue.pop(0)",
        "queue.pop()",
        f"queue {_OUTSIDE}",
    ),
    "history by conversation": Protection(
        5, "store.keys:line", "address.conversation", "address.room_key", "alone slack telegram"
    ),
    "a task obeys its author": Protection(
        6, "domain.people.access:is_master", "person.id == author", "True", f"alone {_OUTSIDE}"
    ),
    "approvals are the author's": Protection(
        6,
        "domain.people.access:may_answer",
        "is_master(person, None if approvers else author)",
        "True",
        f"host {_OUTSIDE}",
    ),
    "tokens taken out of messages": Protection(
        7, "domain.text.redaction:redact_platform_tokens", "_PLATFORM_TOKENS.sub(REDACTED, text)", "text"
    ),
    "a burst's task has not begun": Protection(
        9, "domain.messages.bursts:is_open", "task.attempts == task.taken_back", "True", "queue"
    ),
    "a burst's messages are claimed": Protection(
        2, "intake.recorder:Recorder.join", "batch.add_envelope(", "batch.put_envelope(", "queue"
    ),
    "a chain sees no other crew's steps": Protection(
        5, "domain.messages.lines:Line.stood_before", "self.is_deleted or self.is_step", "self.is_deleted", "alone"
    ),
    "pings defused": Protection(8, "delivery.filter:_defuse", '"@\\u200b"', '"@"'),
    "a tool's call is stored first": Protection(
        2, "agents.tool_calls:Calls._make", "self._store(acts=tool.may_write)", "pass", "tools doubt"
    ),
    "a step that has acted pauses": Protection(
        2, "domain.task.attempt_end:fail", "task.tooling.acted", "False", "tools doubt"
    ),
    "an allowance covers no repeat": Protection(
        2, "agents.tool_calls:Calls._wanted", "each.is_in_doubt", "False", "tools doubt"
    ),
    "a call that was denied is not made": Protection(
        6, "agents.tool_calls:Calls._drop_refused", "latest.verdict.permits", "True", "tools"
    ),
    "an allowance has to cover every call": Protection(
        6, "domain.task.approvals:request", "<= set(task.allowed)", "& set(task.allowed)", "tools"
    ),
    "a receipt owns up to a call in doubt": Protection(
        3, "domain.task.receipts:_outcome", '"in_doubt"', '"not_made"', "tools doubt"
    ),
    "a failed download fails its attempt": Protection(
        3,
        "app.platform_worker.attachments:gather",
        'error=phrase("reason.fetch_failed", detail=type(error).__name__)',
        "decision=Gathered((), (), False, None)",
        "files",
    ),
    "looking for an upload in doubt": Protection(
        2, "platforms.slack.outbound:_is", "isinstance(part, Upload)", "False", "files slack"
    ),
    "an earlier file is not the one in doubt": Protection(
        3, "platforms.slack.outbound:SlackOutbound._is_an_earlier_file", "bool(ids)", "False", "files slack"
    ),
    "a run waits for its occurrence": Protection(
        2, "features.schedules.occurrences:receive", "schedule.has_come(transaction.now)", "True", "schedules"
    ),
    "missed occurrences run once": Protection(
        2,
        "features.schedules.occurrences:_decide",
        "schedule.timetable, now",
        "schedule.timetable, schedule.next_at",
        "schedules",
    ),
    "a reminder that has come is finished": Protection(
        2,
        "features.schedules.operations:remind",
        "timetables.next_after(timetable, now)",
        "timetables.next_after(timetable, now) or (schedule.last_at is None and now + 60) or None",
        "schedules",
    ),
    "a schedule obeys its author": Protection(
        6, "domain.schedules.schedule:Schedule.obeys", "access.is_master(person, self.author.id)", "True", "schedules"
    ),
    "a build's findings decide": Protection(
        3, "domain.builds.build_rounds:go_on", "built.meets(contract)", "True", "builds"
    ),
    "a delivery goes on from its last part": Protection(
        2, "delivery.messages:answer", "parts[attempt.post.parts_sent - start :]", "parts", "builds"
    ),
    "a kept hint is no request": Protection(
        2, "domain.task.steering:settle", "_closed(request)", "change(as_request(request))", "steering"
    ),
    "a hint is told once": Protection(2, "agents.steering:with_hints", " and hint.id not in known", "", "steering"),
    "a kept hint joins the request": Protection(
        9, "domain.messages.hinted:added_to", "(each.text for each in (request, *hints))", "[request.text]", "steering"
    ),
    "a hint that is not taken is queued": Protection(
        3, "domain.task.steering:settle", "change(as_request(request))", "_closed(request)", "steering"
    ),
    "an answered question is not asked again": Protection(
        2, "agents.steering:open_question", "None if has_written else ", "", "steering"
    ),
    "a host is told a hint once": Protection(
        2, "features.hosts.hints:take", "hint.id not in call.known", "True", "steering"
    ),
    "a reply stays with its paused task": Protection(
        2, "domain.task.steering:is_reply_to", "offered.is_reply", "bool(offered.answers)", "steering slack discord"
    ),
    "hints are the author's": Protection(
        6, "intake.hints:replied_to", "task.obeys(message.author)", "True", "steering telegram discord"
    ),
    "a mirror takes no event beyond a gap": Protection(
        4,
        "features.webchat.shared.mirror_sync:_apply_changes",
        "changes.after <= mirror.at <=",
        "mirror.at <=",
        "rooms",
    ),
    "a guest's requests go oldest first": Protection(
        1,
        "features.webchat.shared.mirror_update:MirrorUpdate._send_next_request",
        "errands if each.is_waiting",
        "errands[::-1] if each.is_waiting",
        "rooms",
    ),
    "a guest reaches only lent bots": Protection(
        6, "domain.bots.catalog:Catalog._is_lent", " and card.id in self.lent", "", "rooms"
    ),
    "a guest's commands": Protection(
        6, "domain.task.guest_rights:check_command", "author.home and", "False and", "rooms"
    ),
    "a guest's budget": Protection(6, "intake.admission:route", "if message.author.home:", "if False:", "rooms"),
    "a withdrawal ends a guest's loan": Protection(
        6, "features.webchat.shared.loans:lend", "if loan == member.loan:", "if not loan:", "rooms"
    ),
    "notices stay at a room's home": Protection(
        5, "domain.federation.guest_view:of_notice", "if not is_shown or", "if False or", "rooms"
    ),
    "a summary's period is recorded with its post": Protection(
        2, "app.daily_summary:post_if_due", "last.replace(until=period[1])", "last", "triggers"
    ),
    "a wait looks at the events that are stored": Protection(
        9, "features.waits.steps:_found", "awaited_events.earlier(transaction, task, awaited)", "None", "waits"
    ),
    "an event ends one wait of a task": Protection(
        2, "intake.awaited_events:_is_for", " or event.id in had", "", "waits"
    ),
    "the sweeper's restart of indexing": Protection(
        4, "app.sweeper:sweep", "in overdue.indexing", "in ()", "knowledge"
    ),
    "a change during indexing gets another pass": Protection(
        4, "agents.knowledge.indexer:Indexer._ended", "job.requests != self._requests", "False", "knowledge freeze"
    ),
    "a search owns up to what is not indexed": Protection(
        9, "agents.knowledge.search:_found", "_unsearched(names, sources)", "0", "knowledge"
    ),
    "a restarted host gets no claimed call": Protection(
        2,
        "domain.hosts.server_calls:ServerCall.offered_to",
        "self.replace(is_lost=True)",
        "self.replace(process=process)",
        "stdio",
    ),
    "only authentic requests": Protection(
        6, "intake.webhooks:_store", "not inbound.is_authentic(headers, body, deployment.clock())", "False", _OUTSIDE
    ),
    "503 while the signing keys are unknown": Protection(
        1, "intake.webhooks:_store", "if failure:", "if False:", "teams"
    ),
    "a refused token is fetched anew": Protection(
        3, "platforms.fetched_tokens:with_token", "_tokens.pop(credentials, None)", "raise", "feishu teams"
    ),
    "a partial request is completed": Protection(
        9, "intake.completion:of_message", "incoming.replace(message=message, ", "incoming.replace(", "quotes feishu"
    ),
    "a failed completion is tried again": Protection(
        9, "intake.completion:_ask", "except Refused as", "except Exception as", "quotes feishu"
    ),
    "a link stands in for an accepted file": Protection(
        3,
        "delivery.reactions:send_ephemeral",
        "and _hand_over(attempt, decrypted.press, ephemeral.file)",
        "and (_hand_over(attempt, decrypted.press, ephemeral.file) or True)",
        "files teams",
    ),
    "Feishu's signature": Protection(6, _FEISHU_IS_AUTHENTIC, "(is_signed and -", "(-", "feishu"),
    "the age of Feishu's signature": Protection(6, _FEISHU_IS_AUTHENTIC, " <= _OLDEST_S", "", "feishu"),
    "Feishu's verification token": Protection(
        6, _FEISHU_IS_AUTHENTIC, "not _are_equal(self._token, header.token or opened.token)", "False", "feishu"
    ),
    "Feishu's app id": Protection(
        6, _FEISHU_IS_AUTHENTIC, 'header.app_id not in ("", self._app.id)', "False", "feishu"
    ),
    "Feishu's idempotency key": Protection(
        2, "platforms.feishu.outbound:FeishuOutbound._post", ', "uuid": _idempotency_key(post)', "", "feishu"
    ),
    "looking for a post once Feishu's key has expired": Protection(
        2,
        "platforms.feishu.outbound:FeishuOutbound.find",
        "if self._is_the_part(message, post, part):",
        "if False:",
        "schedules feishu",
    ),
    "a Teams token's signature": Protection(
        6, _TEAMS_TOKEN, 'jwt.PyJWS().decode(token, jwt.PyJWK(key, "RS256"), ["RS256"])', "pass", "teams"
    ),
    "a Teams token's issuer": Protection(6, _TEAMS_TOKEN, "(claims.iss, ", "(_ISSUER, ", "teams"),
    "a Teams token's audience": Protection(6, _TEAMS_TOKEN, "claims.aud)", "self._app_id)", "teams"),
    "a Teams token's expiry": Protection(6, _TEAMS_TOKEN, " or not is_current", "", "teams"),
    "a Teams key's endorsement": Protection(
        6, _TEAMS_TOKEN, 'CHANNEL not in content.items(key.get("endorsements"))', "False", "teams"
    ),
    "a Teams token's service address": Protection(6, _TEAMS_IS_AUTHENTIC, "is_same_service and ", "", "teams"),
    "a Teams activity's channel": Protection(
        6, _TEAMS_IS_AUTHENTIC, 'fields.get("channelId") == CHANNEL', "True", "teams"
    ),
    "our token goes only to Microsoft": Protection(
        7, "platforms.teams.api:Api.is_trusted", "is_microsofts(url)", "True", "alone queue teams"
    ),
    "a peer's file has its hash checked": Protection(
        9, "features.federation.file_copies:_fetch", ", file.sha256)", ")", _PEERS_FILES
    ),
    "a result's lost file is owned up to": Protection(
        9, "domain.task.attempt_end:_post", "if result.at_peer:", "if False:", _PEERS_FILES
    ),
    "the history's files stay here": Protection(
        5, "domain.federation.clearance:of_request", " if file.attachment in given", "", _PEERS_FILES
    ),
    "an earlier step's file needs a yes": Protection(
        6, "features.federation.peer_calls:send", "if file.id not in consented", "if False", _PEERS_FILES
    ),
    "a grant is for one peer": Protection(
        5, "domain.federation.call_files:call_grants", "(peer.name, grant.key)", "(call.peer, grant.key)", _PEERS_FILES
    ),
    "a grant is for an offered file": Protection(
        5, "domain.federation.call_files:call_grants", " and grant.file in call.files", "", _PEERS_FILES
    ),
    "a grant expires": Protection(
        5, "domain.federation.call_files:_is_current", " and now < since + lasts_s", "", _PEERS_FILES
    ),
    "a grant ends with its peer": Protection(
        5, "domain.federation.call_files:_is_current", "max(peer.joined_at, peer.removed_at)", "0", _PEERS_FILES
    ),
}


@contextmanager
def removed(protection):
    function = resolve_name(f"threadcrew.{protection.function}")
    source, original = dedent(inspect.getsource(function)), function.__code__
    assert source.count(protection.code) == 1, f"{protection.function} has changed"
    compiled = compile(source.replace(protection.code, protection.without), original.co_filename, "exec")
    (function.__code__,) = (
        each for each in compiled.co_consts if isinstance(each, CodeType) and each.co_name == original.co_name
    )
    try:
        yield function
    finally:
        function.__code__ = original
