"""The real readers without their child process. It passes the same tests as the function, in `contract/`."""

from threadcrew.documents import media_types, readers


def read(content, name, origin=None):
    return readers.read_as(media_types.detect(content, origin), content, name, origin)


class InProcessConverter:
    def __init__(self, blobs=None):
        self._blobs = blobs
        self.converted = []
        """The name of each file that it was given."""

    def convert(self, name, source, origin=None):
        self.converted.append(name)
        return read(b"".join(self._blobs.read(source)) if isinstance(source, str) else source, name, origin)
