"""Previews and versions of sites that no host has built."""

import io
import uuid
from zipfile import ZIP_DEFLATED, ZipFile

from threadcrew.domain.builds.contracts import Abilities, Built, Contract
from threadcrew.domain.builds.project import Version
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.message import Address, Author
from threadcrew.features.builds.sites import open_site
from threadcrew.files.storage import keep


def zipped(files, compression=ZIP_DEFLATED):
    with ZipFile(archive := io.BytesIO(), "w", compression) as written:
        for name, content in files.items():
            written.writestr(name, content)
    return archive.getvalue()


def kept(deployment, archive):
    return keep(deployment, File(uuid.uuid4().hex, "site-v1.zip", "application/zip", ()), [archive])


def delivered(deployment, files):
    package, now = kept(deployment, zipped(files)), deployment.clock()
    contract = Contract("site", "preview", "site", (), (), "", "laptop", Abilities(), project=package.id)
    asked = "task", Author("owner", "Owner"), Address("web", "home", "owner")
    version = Version(*asked, now, contract, Built(package=package), open_site(deployment, package))
    batch = deployment.store.batch(now)
    batch.add_version(version)
    batch.commit()
    return deployment.store.projects.version(contract.project, contract.version)


def preview_of(deployment, files):
    return open_site(deployment, kept(deployment, zipped(files))).url
