"""The web chat's page and its assets."""

import os
from pathlib import Path

from threadcrew.web_page import WebPage

handle = WebPage(Path(__file__).parent / "static", os.environ["SOCKET_URL"], os.environ["BUCKET_URL"]).handle
