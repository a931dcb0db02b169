"""Completes what a message quotes or forwards from our own records."""

from threadcrew.domain.messages.albums import with_its_album
from threadcrew.domain.messages.message import Address, Quote
from threadcrew.domain.messages.posts import Posted
from threadcrew.domain.text.redaction import redact_platform_tokens
from threadcrew.platforms import PLATFORMS
from threadcrew.store import Store


def resolve(store: Store, address: Address, quote: Quote | None) -> tuple[Quote | None, Posted | None]:
    """Returns the quotation, unless it is empty or quotes a notice, and our record of the post if it is ours."""
    if quote is None:
        return None, None
    posted = store.conversations.posted(address, quote.message_id) if quote.message_id else None
    if posted and not posted.bot:  # guarantee 5: no bot sees our notices, even by way of a quote
        return None, posted
    if posted and posted.bot:
        quote = quote.replace(
            text=quote.text or redact_platform_tokens(posted.text), author=posted.bot, cites=posted.cites
        )
    elif quote.message_id and (quote := _checked(store, address, quote)) is None:
        return None, None
    if len(quote.attachments) == 1 and not (quote.is_forward or PLATFORMS[address.platform].has_history):
        quote = quote.replace(attachments=with_its_album(quote.attachments[0], store.history.recent(address)))
    return quote if quote.text or quote.attachments or quote.cites else None, posted


def _checked(store: Store, address: Address, quote: Quote) -> Quote | None:
    """Keeps an outdated quotation from bringing back words that a deletion or an edit has erased."""
    line = next((each for each in store.history.recent(address) if each.id == quote.message_id), None)
    if line and line.is_deleted:
        return None
    if line is None or not line.edited_at or quote.is_excerpt:
        return quote
    envelope = store.tasks.envelopes([line.owner]).get(line.owner)  # it takes an edit once its task has ended
    return quote.replace(text=line.text) if envelope and not envelope.has_text(quote.text) else quote
