"""Completes what a message quotes or forwards from our own records."""

from threadcrew.domain.messages.albums import with_its_album
from threadcrew.domain.messages.message import Address, Quote
from threadcrew.domain.messages.posts import Posted
from threadcrew.domain.text.redaction import redact_platform_tokens
from threadcrew.platforms import PLATFORMS
from threadcrew.store import Store


def resolve(store: Store, address: Address, quote: Quote | None) -> tuple[Quote | None, Posted | None]:
    """The quotation, unless it is empty or one of our notices, and our record of it if it is a post of ours."""
    if quote is None:
        return None, None
    posted = store.conversations.posted(address, quote.message_id) if quote.message_id else None
    if posted and not posted.bot:  # guarantee 5: no bot sees our notices, even by way of a quote
        return None, posted
    if posted and posted.bot:
        quote = quote.replace(
            text=quote.text or redact_platform_tokens(posted.text), author=posted.bot, cites=posted.cites
        )
    if len(quote.attachments) == 1 and not (quote.is_forward or PLATFORMS[address.platform].has_history):
        quote = quote.replace(attachments=with_its_album(quote.attachments[0], store.history.recent(address)))
    return quote if quote.text or quote.attachments or quote.cites else None, posted
