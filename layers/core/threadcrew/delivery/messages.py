"""Answers with their files, notices and echoes: each is posted once, wherever the platform makes that possible."""

from functools import partial
from io import BytesIO
from math import ceil

from threadcrew.delivery import key_threads, layouts, pressure, streaming
from threadcrew.delivery.attempt import DeliveryAttempt, RetryLater
from threadcrew.domain.audit import Audit
from threadcrew.domain.files.file import DOWNLOAD, MB, File
from threadcrew.domain.messages.mentions import people_named
from threadcrew.domain.messages.message import Mention
from threadcrew.domain.messages.posts import ECHO_SLOT, Answer, Button, Echo, Notice, Posted, Reaction, Slot, Status
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import questions
from threadcrew.domain.task.effects import Elsewhere, RunTrigger
from threadcrew.files import storage
from threadcrew.log import log
from threadcrew.platforms.chat_moves import LeftBehind
from threadcrew.platforms.contract import Part, Refused, Upload


def answer(attempt: DeliveryAttempt, content: Answer) -> None:
    post = attempt.post
    if not attempt.destination.is_linked:
        return attempt.finish(Audit("discarded", bot=content.bot))
    attempt.filter = attempt.filter._replace(people=_people_named(attempt, content))
    posted = Posted(post.task, content.bot, attempt.filter.clean(content.text), line=post.id, cites=content.cites)
    part, heads_for = None, key_threads.awaited_by(attempt)
    try:
        words, start = layouts.chosen(attempt, content)
        parts: list[Part | Upload | File] = [*words, *content.files]
        sent = _messages_sent(attempt)
        for part in parts[attempt.post.parts_sent - start :]:
            in_place = attempt.post.parts_sent == 0 and content.slot and streaming.replace(attempt, content.slot, part)
            message_id = in_place or (_share_file(attempt, part) if isinstance(part, File) else attempt.send(part))
            attempt.batch.put_posted(post.address, message_id, _showing(posted, part, is_whole=len(words) == 1))
            if heads_for and not sent:
                key_threads.head(attempt, message_id)
            if len(sent := (*sent, message_id)) > 1 or len(parts) > 1:
                attempt.batch.put_posted(post.address, post.id, Posted(post.task, parts=sent))
    except Refused as refusal:
        if isinstance(part, Upload) and layouts.do_without_a_file(attempt, content):
            raise RetryLater(0) from None
        label = content.sections[0].label
        is_last_word = post.request_id and (content.mention or label is None or label.key == "call.label")
        failed = _failed(attempt) if is_last_word else []
        attempt.give_up(refusal, Notice(_undeliverable(attempt, refusal)), *failed)
    attempt.finish(Audit("delivered", bot=content.bot, reason="answer"))
    return attempt.deployment.send([RunTrigger(heads_for)]) if heads_for else None


def notice(attempt: DeliveryAttempt, content: Notice, *, superseded: bool) -> None:
    post, known = attempt.post, attempt.slot(content.slot)
    if (known and superseded) or (content.only_edits and not known):
        return attempt.finish()
    if known and content.items and (wait_s := pressure.lasts_s(attempt.deployment, post)):
        return None if attempt.wait_s else attempt.save(post.deferred(attempt.deployment.clock(), wait_s))
    try:
        parts, message_id = attempt.filter.notice(content.replace(phrase=attempt.decrypted(content.phrase))), None
        if known and known.part is not None and not content.digest:
            return _close(attempt, content, known, parts)
        if known and _edit(attempt, content, known, parts[-1]):  # only the last part has buttons to take away
            return attempt.finish()
        for part in parts[post.parts_sent :]:
            message_id = attempt.send(part)
            attempt.batch.put_posted(post.address, message_id, Posted(post.task, digest=content.digest))
    except Refused as refusal:
        if content.asked_in:
            return _say_unreachable(attempt, content, refusal)
        attempt.give_up(refusal, *([Notice(_undeliverable(attempt, refusal))] if content.digest else []))
    if content.slot and message_id:
        last = len(parts) - 1 if content.digest else None
        attempt.batch.put_slot(post.task, content.slot, attempt.slot_at(message_id).replace(part=last))
    return attempt.finish(Audit("delivered", reason="notice"))


def echo(attempt: DeliveryAttempt, content: Echo) -> None:
    post, press = attempt.post, content.press and attempt.deployment.secret_store.decrypt_text(content.press, "press")
    key_threads.reply_to_head(attempt)
    try:
        part = attempt.filter.notice(Notice(content.phrase))[0]
        if press:
            sent = attempt.call(lambda: attempt.outbound.echo(attempt.post, content.replace(press=press), part))
            message_id = attempt.id_of(sent)
        else:
            message_id = attempt.send(part)
    except Refused as refusal:
        attempt.give_up(refusal)
    attempt.batch.put_posted(post.address, message_id, Posted(post.task))
    attempt.batch.put_slot(post.task, ECHO_SLOT, attempt.slot_at(message_id))
    attempt.finish()


def _share_file(attempt: DeliveryAttempt, file: File) -> str:
    """Post a file, or else a button that downloads it. Return the message's id."""
    if attempt.wait_s:
        raise RetryLater(attempt.wait_s)
    if attempt.deployment.store.files.get(file.id) is None:
        raise Refused("file_expired")
    if attempt.destination.platform.shows_kept_files:
        return attempt.send(Part("", file=file.replace(name=attempt.filter.clean(file.name))))
    name, value, outbound = attempt.filter.clean(file.name), f"{DOWNLOAD}:{file.id}", attempt.outbound
    upload = Upload(name, file.media_type, file.size, BytesIO(), value)
    if attempt.can_upload(file):
        try:
            with storage.checked_copy(attempt.deployment.blobs, file) as content:
                return attempt.send(upload._replace(content=content))
        except storage.Damaged:
            raise Refused("file_damaged") from None
        except Refused as refusal:
            log.warning("upload refused", task=attempt.post.task, reason=str(refusal))
    words = phrase("download.offer", name=file.name, size=ceil(file.size / MB))
    offer = attempt.filter.notice(Notice(words, buttons=(Button(phrase("download.button"), value),)))[0]
    sent = attempt.call(
        lambda: outbound.send(attempt.post, offer),
        lambda: outbound.find(attempt.post, upload) or outbound.find(attempt.post, offer),  # it may have got through
    )
    return attempt.id_of(sent)


def _messages_sent(attempt: DeliveryAttempt) -> tuple[str, ...]:
    """The ids of the answer's messages that earlier tries have posted."""
    post = attempt.post
    listed = attempt.deployment.store.conversations.posted(post.address, post.id) if post.parts_sent else None
    return listed.parts if listed else ()


def _showing(posted: Posted, part: Part | Upload | File, *, is_whole: bool) -> Posted:
    """Record what this part shows of the answer, so that deleting it removes that. An upload has all the text."""
    if isinstance(part, File):
        return posted.replace(words="", attachment=part.as_attachment.id)
    return posted if is_whole or isinstance(part, Upload) else posted.replace(words=part.text)


def _edit(attempt: DeliveryAttempt, content: Notice, known: Slot, part: Part) -> bool:
    """Edit a notice. Return False if its chat has moved and it must be posted anew, which a closed question is not."""
    try:
        attempt.call(partial(attempt.outbound.edit, attempt.post, known.message_id, part))
    except LeftBehind:
        return content.only_edits or (questions.is_about_one(content) and not content.digest)
    return True


def _close(attempt: DeliveryAttempt, content: Notice, known: Slot, parts: list[Part]) -> None:
    """Edit a closed question's last message. What it has no room for, such as a long receipt, follows in new ones."""
    assert content.slot
    post, own = attempt.post, parts[known.part :] or parts[-1:]
    if not post.parts_sent:
        _edit(attempt, content, known, own[0])
    if len(own) == 1 or not attempt.post.parts_sent:  # an edit counts as a part, unless its chat has moved
        return attempt.finish()
    for part in own[attempt.post.parts_sent :]:
        known = known.replace(message_id=attempt.send(part), part=len(parts) - 1)
        attempt.batch.put_posted(post.address, known.message_id, Posted(post.task))
    attempt.batch.put_slot(post.task, content.slot, known)
    return attempt.finish()


def _say_unreachable(attempt: DeliveryAttempt, content: Notice, refusal: Refused) -> None:
    """Drop a notice that a direct chat has refused, and say so where it was asked for (guarantee 9)."""
    assert content.asked_in
    key = "download.no_direct_chat" if content.phrase.key == "download.link" else "private.no_direct_chat"
    told = Notice(phrase("private.not_asked" if content.digest else key))
    flush = attempt.batch.send(Elsewhere(content.asked_in, told))
    attempt.finish(Audit("discarded", reason=str(refusal)))
    attempt.deployment.send([flush])


def _failed(attempt: DeliveryAttempt) -> list[Reaction]:
    """Return a "failed" reaction for the request, and for every later message of its burst."""
    task = attempt.deployment.store.tasks.get(attempt.post.task)
    later = [each.request_id for each in task.joined] if task else []
    return [Reaction(Status.FAILED, Status.DONE, message_id) for message_id in ("", *later)]


def _people_named(attempt: DeliveryAttempt, content: Answer) -> tuple[Mention, ...]:
    """Return the people whom the request named, and the answer may ping. Ids hold only in the same installation."""
    store, post = attempt.deployment.store, attempt.post
    if "@" not in content.text or not (task := post.task and store.tasks.get(post.task)):
        return ()
    request = store.tasks.request_of(task)
    return people_named(request) if request.address.installation_key == post.address.installation_key else ()


def _undeliverable(attempt: DeliveryAttempt, refusal: Refused) -> Phrase:
    return phrase("task.undeliverable", task=attempt.post.task, detail=str(refusal))
