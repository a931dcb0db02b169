"""Files' bytes in memory. It passes the same tests as the bucket, in `contract/test_blobs.py`."""

from threadcrew.ports import CHUNK_BYTES


class MemoryBlobs:
    def __init__(self):
        self.objects = {}

    def write(self, name, chunks):
        self.objects[name] = b"".join(chunks)

    def read(self, name):
        content = self.objects[name]
        for at in range(0, len(content), CHUNK_BYTES):
            yield content[at : at + CHUNK_BYTES]

    def address(self, name, _saved_as, _lasts_s):
        return f"https://bucket.invalid/{name}"

    def delete(self, name):
        self.objects.pop(name, None)
