"""Converts a stored file into a form that a model can read, and stores that rendition for reuse."""

import hashlib

from threadcrew.deployment import Deployment
from threadcrew.domain.files.file import File, Form, Rendition
from threadcrew.files import storage


def rendered(deployment: Deployment, file: File) -> File:
    """The file with its rendition. Raises if the converter cannot be reached."""
    if stored := file.rendition or deployment.store.files.rendition(file.id):
        return file.replace(rendition=stored)
    made = deployment.converter.convert(file.name, file.id)
    text = None if made.text is None else _part(deployment, file, "text", "text/markdown", made.text.encode())
    image = made.image and _part(deployment, file, "image", made.image_type, made.image)
    rendition = Rendition(made.media_type, text, image or None, made.encoding, made.pages, made.is_cut, made.problem)
    source = _part(deployment, file, "source", "text/html", made.source.encode()) if made.source else None
    return _keep(deployment, file, rendition.replace(source=source, has_pictures=made.has_pictures))


def as_recording(file: File) -> File:
    """Marks a platform's voice note as audio, without calling the converter."""
    media_type = file.media_type if file.media_type.startswith("audio/") else "audio/mp4"
    return file.replace(rendition=Rendition(media_type))


def with_transcript(deployment: Deployment, file: File, words: str) -> File:
    assert file.rendition
    text = _part(deployment, file, "text", "text/plain", words.encode())
    return _keep(deployment, file, file.rendition.replace(text=text))


def _part(deployment: Deployment, file: File, form: Form, media_type: str, content: bytes) -> File:
    """Stores one part of a rendition. Content that the converter left unchanged is not stored twice."""
    if hashlib.sha256(content).hexdigest() == file.sha256:
        return file.replace(media_type=media_type, readers=(), attachment="", rendition=None)
    suffix = "md" if form == "text" else media_type.rpartition("/")[2]
    return storage.keep(deployment, file.derived(form, f"{file.name}.{suffix}", media_type), [content])


def _keep(deployment: Deployment, file: File, rendition: Rendition) -> File:
    batch = deployment.store.batch(deployment.clock())
    batch.put_rendition(file.id, rendition)
    batch.commit()
    return file.replace(rendition=rendition)
