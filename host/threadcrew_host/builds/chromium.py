"""Finds the system's browser. An idle host imports this module, so it must not import Playwright."""

import shutil
from importlib.util import find_spec

_PROGRAMS = (
    *("google-chrome", "google-chrome-stable", "chromium", "chromium-browser"),  # on Ubuntu the last two are a snap
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_UNUSED_FEATURES = (
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),  # each window would load these, which doubles a visit's cost
    *("MediaRouter", "DialMediaRouteProvider", "GlobalMediaControls"),  # these look for devices on the LAN
    *("OptimizationHints", "NetworkTimeServiceQuerying", "Translate", "LensOverlay", "AimEnabled", "HttpsUpgrades"),
    *("PaintHolding", "DestroyProfileOnBrowserClose", "AvoidUnnecessaryBeforeUnloadCheckSync"),
)
WITHOUT_UNUSED_FEATURES = f"--disable-features={','.join(_UNUSED_FEATURES)}"
"""This argument overrides Playwright's own `--disable-features`, so it also lists what Playwright turns off."""


class NoBrowserError(Exception):
    """The host has no working browser. That is not the agent's fault, so it is no finding."""


def program() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def has_browser() -> bool:
    return program() is not None and find_spec("playwright") is not None
