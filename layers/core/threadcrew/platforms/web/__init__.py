"""Our own chat. Its messages arrive through the JSON API, and its rooms are records in the store."""

from threadcrew.domain.settings import App
from threadcrew.platforms.contract import Platform

MANIFEST = Platform(
    "Threadcrew's own chat",
    own_app=App("threadcrew", installations=("home",)),
    typed_person_ids="[a-z0-9_-]{1,64}",
    shows_kept_files=True,
    message_links=r"https?://[\w.:/-]{1,200}/#/rooms/(?P<room>[\w-]{1,200})/(?P<id>[0-9]{1,9})",
    edit_every_s=2,
    stream_every_s=1,
)
