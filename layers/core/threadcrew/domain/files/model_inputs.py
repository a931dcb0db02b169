"""Which of a step's files a model is given, and in what form."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from threadcrew.domain.files.contents import Contents, Ends, Gone
from threadcrew.domain.files.file import MB, File, Rendition, Unread, kind_of

DEFAULT_ROOM = 200_000
"""The characters that all of a step's files may take in its prompt."""
MOST_MEDIA_BYTES = 20 * MB
MOST_MEDIA = 20
MOST_PDF_PAGES = 100
"""No provider takes a longer one as it is."""


class Text(NamedTuple):
    file: File
    kept: Ends
    room: int
    """A longer text is given by its beginning and its end."""


class Reading(NamedTuple):
    texts: tuple[Text, ...] = ()
    media: tuple[tuple[File, bytes], ...] = ()
    unread: tuple[Unread, ...] = ()

    @property
    def pages(self) -> list[File]:
        """Those that are given as what they show, and whose HTML can be opened."""
        return [each.file for each in self.texts if each.file.rendition and each.file.rendition.source]

    def plainer(self) -> Iterator[frozenset[str]]:
        """What to leave out, in turn, if the provider objects: the PDFs (for their text), one image, and all."""
        pdfs = frozenset(file.id for file, _ in self.media if kind_of(file.media_type) == "pdf")
        images = [file.id for file, _ in self.media if file.id not in pdfs]
        yield from filter(None, dict.fromkeys([pdfs, *(pdfs | {image} for image in images), pdfs.union(images)]))


def read(
    files: Iterable[File],
    kinds: Collection[str],
    contents: Contents,
    room: int = DEFAULT_ROOM,
    refused: Collection[str] = (),
) -> Reading:
    """`refused` has the ids of the files that are not to be given as they are."""
    texts: list[tuple[File, Ends]] = []
    media: list[tuple[File, bytes]] = []
    unread: list[Unread] = []
    for file in files:
        rendition = file.rendition or Rendition.by_label(file)
        native = _as_it_is(file, rendition, kinds)
        if native and file.id not in refused and _has_room(media, native) and (found := contents.whole(file, native)):
            media.append((file.replace(media_type=native.media_type), found))
        elif isinstance(text := _as_text(file, rendition, kinds, contents, room), Ends):
            texts.append((file, text))
            unread += remarks(file, rendition)
        elif native:
            fits = _has_room(media, native)
            unread.append(Unread(file.name, "refused" if file.id in refused else "unfetched" if fits else "size"))
        else:
            unread.append(text)
    share = _share([text.length for _, text in texts], room)
    unread += (Unread(file.name, "cut") for file, text in texts if text.length > share)
    return Reading(tuple(Text(file, text, share) for file, text in texts), tuple(media), tuple(unread))


def remarks(file: File, rendition: Rendition) -> list[Unread]:
    """What has to be said of a text that is given."""
    guessed = [Unread(file.name, "guessed", rendition.encoding)] if rendition.encoding else []
    cut = [Unread(file.name, "too_large")] if rendition.is_cut else []
    return guessed + cut + ([Unread(file.name, "pictures")] if rendition.has_pictures else [])


def without_text(file: File, rendition: Rendition) -> Unread:
    return Unread(file.name, "unheard" if rendition.awaits_transcript else rendition.problem or "type")


def _as_it_is(file: File, rendition: Rendition, kinds: Collection[str]) -> File | None:
    if rendition.image and "image" in kinds:
        return rendition.image
    is_sound = rendition.problem not in ("damaged", "locked") and rendition.pages <= MOST_PDF_PAGES
    is_taken = kind_of(rendition.media_type) == "pdf" and "pdf" in kinds and is_sound
    return file.replace(media_type=rendition.media_type) if is_taken else None


def _has_room(media: list[tuple[File, bytes]], more: File) -> bool:
    return len(media) < MOST_MEDIA and sum(len(content) for _, content in media) + more.size <= MOST_MEDIA_BYTES


def _as_text(file: File, rendition: Rendition, kinds: Collection[str], contents: Contents, room: int) -> Ends | Unread:
    if not (rendition.text and "text" in kinds):
        return without_text(file, rendition)
    try:
        return contents.ends(file, rendition.text, room)
    except Gone:
        return Unread(file.name, "unfetched")
    except UnicodeDecodeError:  # only its label has called it a text
        return Unread(file.name, "type")


def _share(lengths: list[int], room: int) -> int:
    """The most that one text may take. The short ones are whole, and the long ones share the rest equally."""
    for taken, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - taken)):
            return share
        room -= length
    return max(lengths, default=0)
