"""The zip file that installs the app in Teams: its manifest and two icons."""

import io
import json
import zipfile
from importlib.resources import files
from urllib.parse import urlsplit

import yaml

from threadcrew.domain.settings import App


def zipped(app: App, url: str, now: float) -> bytes:
    """Build the package. Its version is the time in minutes, since Teams takes only a higher version as an update."""
    folder = files(__package__)
    manifest = yaml.safe_load(folder.joinpath("app-manifest.yaml").read_text(encoding="utf-8"))
    manifest["bots"][0]["botId"] = app.id
    manifest |= {
        "id": app.id,
        "version": f"1.0.{int(now // 60)}",
        "name": {"short": app.username},
        "developer": {"name": app.username, "websiteUrl": url, "privacyUrl": url, "termsOfUseUrl": url},
        "validDomains": [urlsplit(url).hostname],
        "webApplicationInfo": {"id": app.id, "resource": f"api://botid-{app.id}"},
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as package:
        package.writestr("manifest.json", json.dumps(manifest, indent=2))
        for icon in manifest["icons"].values():
            package.writestr(icon, folder.joinpath(icon).read_bytes())
    return content.getvalue()
