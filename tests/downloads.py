"""Getting a file that its platform did not take."""

import re

GET = "Get the file"


def links_in(texts):
    return [link for text in texts for link in re.findall(r"/files/[0-9a-f]{48}", text)]


def link_for(crew, chat, post, author="alice", **pressing):
    """Presses the post's button. Gives the path of the link that this person alone was sent, if any."""
    direct_chat = chat.open_direct_chat(author) if hasattr(chat, "open_direct_chat") else None
    ephemeral_messages, posts = len(chat.ephemeral_messages), len(chat.posts)
    crew.press(chat, post, GET, author, **pressing)
    private = [text for person, text in chat.ephemeral_messages[ephemeral_messages:] if person == author]
    private += [each.text for each in chat.posts[posts:] if each.place == direct_chat]
    return next(iter(links_in(private)), None)


def behind(crew, link):
    """The bytes, or None if the link gives none."""
    status, address = crew.request(link, {}, None)
    return crew.blobs.objects[address.rpartition("/")[2]] if status == 302 else None
