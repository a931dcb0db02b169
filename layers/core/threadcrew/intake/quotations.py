"""Completes what a message quotes or forwards from our own records."""

from threadcrew.domain.messages.albums import with_its_album
from threadcrew.domain.messages.conversations import Conversation
from threadcrew.domain.messages.message import Address, Message, Quote
from threadcrew.domain.messages.posts import Posted
from threadcrew.domain.text.redaction import redact_platform_tokens
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.content import aside, unreadable_kind
from threadcrew.store import Store


def resolve(store: Store, message: Message, quote: Quote | None) -> tuple[Quote | None, Posted | None]:
    """Returns the quotation, unless it is empty or quotes a notice, and our record of the post if it is ours."""
    if quote is None:
        return None, None
    address = message.address
    posted = store.conversations.posted(address, quote.message_id) if quote.message_id else None
    if posted and not posted.bot:  # guarantee 5: no bot sees our notices, even by way of a quote
        return None, posted
    if posted and posted.bot:
        given = "" if unreadable_kind(quote.text) or (quote.is_preview and posted.text) else quote.text
        quote = quote.replace(text=given or redact_platform_tokens(posted.text), author=posted.bot, cites=posted.cites)
    elif quote.message_id and (quote := _checked(store, message, quote)) is None:
        return None, None
    if len(quote.attachments) == 1 and not (quote.is_forward or PLATFORMS[address.platform].has_history):
        quote = quote.replace(attachments=with_its_album(quote.attachments[0], store.history.recent(address)))
    return quote if quote.text or quote.attachments or quote.cites else None, posted


def unseen_start(store: Store, conversation: Conversation, address: Address, root: str) -> Quote | None:
    """Marks a thread's first message as unread if it has never reached us, until a bot has answered there."""
    is_known = conversation.is_whole or conversation.last_answers or store.conversations.posted(address, root)
    return None if is_known else Quote(aside("unreadable", "start_of_thread"))


def _checked(store: Store, message: Message, quote: Quote) -> Quote | None:
    """Keeps a message that arrives late from bringing back what a deletion or an edit of a recent one has erased."""
    line = next((each for each in store.history.recent(message.address) if each.id == quote.message_id), None)
    if line and line.is_deleted:
        return None
    if line and quote.is_preview:
        return quote.replace(text=line.text, attachments=line.attachments, is_preview=False)
    if line is None or not line.edited_at or line.edited_at < message.sent_at:
        return quote
    envelope = store.tasks.envelopes([line.owner]).get(line.owner)  # it takes an edit only once its task has ended
    is_in_use = envelope and envelope.has_text(quote.text) and quote.text != line.text
    if is_in_use or (quote.is_excerpt and quote.text in line.text):
        return quote
    return quote.replace(text=line.text, attachments=line.attachments, is_excerpt=False)
