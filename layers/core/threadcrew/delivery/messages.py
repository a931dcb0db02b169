"""Answers, notices and echoes: each is posted once, wherever the platform makes that possible."""

from functools import partial

from threadcrew.delivery import file_posts, layouts, streaming
from threadcrew.delivery.attempt import Errand, NotYet
from threadcrew.domain.audit import Audit
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.mentions import people_named
from threadcrew.domain.messages.message import Mention
from threadcrew.domain.messages.posts import ECHO_SLOT, Answer, Echo, Notice, Posted, Reaction, Slot, Status
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import questions
from threadcrew.platforms.chat_moves import LeftBehind
from threadcrew.platforms.contract import Part, Refused, Upload


def answer(errand: Errand, content: Answer) -> None:
    post = errand.post
    if not errand.channel.is_linked:
        return errand.finish(Audit("discarded", bot=content.bot))
    errand.filter = errand.filter.pinging(_people_named(errand, content))
    posted = Posted(post.task, content.bot, errand.filter.clean(content.text), line=post.id, cites=content.cites)
    part = None
    try:
        words, start = layouts.chosen(errand, content)
        parts: list[Part | Upload | File] = [*words, *content.files]
        sent = _messages_sent(errand)
        for part in parts[errand.post.parts_sent - start :]:
            in_place = errand.post.parts_sent == 0 and content.slot and streaming.replace(errand, content.slot, part)
            message_id = in_place or (file_posts.share(errand, part) if isinstance(part, File) else errand.send(part))
            errand.batch.put_posted(post.address, message_id, _showing(posted, part, is_whole=len(words) == 1))
            if len(sent := (*sent, message_id)) > 1 or len(parts) > 1:
                errand.batch.put_posted(post.address, post.id, Posted(post.task, parts=sent))
    except Refused as refusal:
        if isinstance(part, Upload) and layouts.do_without_a_file(errand, content):
            raise NotYet(0) from None
        label = content.sections[0].label
        is_last_word = post.request_id and (content.mention or label is None or label.key == "call.label")
        failed = _failed(errand) if is_last_word else []
        errand.give_up(refusal, Notice(_undeliverable(errand, refusal)), *failed)
    return errand.finish(Audit("delivered", bot=content.bot, reason="answer"))


def notice(errand: Errand, content: Notice, *, superseded: bool) -> None:
    post, outbound, known = errand.post, errand.outbound, errand.slot(content.slot)
    if (known and superseded) or (content.only_edits and not known):
        return errand.finish()
    try:
        parts, message_id = errand.filter.notice(content.but(phrase=errand.opened(content.phrase))), None
        if known and _edit(errand, content, known, parts[-1]):  # only the last part has buttons to take away
            return errand.finish()
        for part in parts[post.parts_sent :]:
            message_id = errand.send(part)
            errand.batch.put_posted(post.address, message_id, Posted(post.task, digest=content.digest))
    except Refused as refusal:
        errand.give_up(refusal, *([Notice(_undeliverable(errand, refusal))] if content.digest else []))
    if content.slot and message_id:
        errand.batch.put_slot(post.task, content.slot, Slot(message_id, outbound.order(message_id)))
    return errand.finish(Audit("delivered", reason="notice"))


def echo(errand: Errand, content: Echo) -> None:
    post, press = errand.post, content.press and errand.deployment.vault.unseal_text(content.press, "press")
    try:
        part = errand.filter.notice(Notice(content.phrase))[0]
        if press:
            message_id = errand.call(lambda: errand.outbound.echo(errand.post, content.but(press=press), part))
        else:
            message_id = errand.send(part)
    except Refused as refusal:
        errand.give_up(refusal)
    errand.batch.put_posted(post.address, message_id, Posted(post.task))
    errand.batch.put_slot(post.task, ECHO_SLOT, Slot(message_id, errand.outbound.order(message_id)))
    errand.finish()


def _messages_sent(errand: Errand) -> tuple[str, ...]:
    """The ids of the answer's messages that earlier tries have posted."""
    post = errand.post
    listed = errand.deployment.store.posted(post.address, post.id) if post.parts_sent else None
    return listed.parts if listed else ()


def _showing(posted: Posted, part: Part | Upload | File, *, is_whole: bool) -> Posted:
    """Says what goes from the answer if this part is deleted. An upload has all of the answer's text."""
    if isinstance(part, File):
        return posted.but(words="", attachment=part.as_attachment.id)
    return posted if is_whole or isinstance(part, Upload) else posted.but(words=part.text)


def _edit(errand: Errand, content: Notice, known: Slot, part: Part) -> bool:
    """False if the notice has to be posted anew, because its chat has moved. A closed question is not repeated."""
    try:
        errand.call(partial(errand.outbound.edit, errand.post, known.message_id, part))
    except LeftBehind:
        return content.only_edits or (questions.is_about_one(content) and not content.digest)
    return True


def _failed(errand: Errand) -> list[Reaction]:
    """For the request, and for every later message of its burst."""
    task = errand.deployment.store.task(errand.post.task)
    later = [each.request_id for each in task.joined] if task else []
    return [Reaction(Status.FAILED, Status.DONE, message_id) for message_id in ("", *later)]


def _people_named(errand: Errand, content: Answer) -> tuple[Mention, ...]:
    """The people whom the request named, and the answer may ping. Their ids mean nothing in another installation."""
    store, post = errand.deployment.store, errand.post
    if "@" not in content.text or not (task := post.task and store.task(post.task)):
        return ()
    request = store.request_of(task)
    return people_named(request) if request.address.installation_key == post.address.installation_key else ()


def _undeliverable(errand: Errand, refusal: Refused) -> Phrase:
    return phrase("task.undeliverable", task=errand.post.task, detail=str(refusal))
