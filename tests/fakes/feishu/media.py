"""The least that Feishu takes for an image, and for 2.5 seconds of voice."""

PNG = b"\x89PNG\r\n\x1a\n" + bytes(50)


def _ogg_page(granule, packet):
    return b"OggS\0\0" + granule.to_bytes(8, "little") + bytes(12) + bytes([1, len(packet)]) + packet


VOICE = _ogg_page(0, b"OpusHead\1\1" + (312).to_bytes(2, "little") + bytes(7)) + _ogg_page(312 + 48 * 2500, b"sound")
