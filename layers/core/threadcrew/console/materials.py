"""Validates a bot's skills and knowledge before they are stored."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from threadcrew.domain.bots.bot import MAX_KNOWLEDGE_CHARS, MAX_MATERIAL_CHARS, SKILL_FILE, Bot, Contents, Material
from threadcrew.domain.denials import Denial
from threadcrew.store import Store

MOST_WRITTEN = 50
"""How many new materials one version may have, since they are written in one transaction."""
_SKILL_NAME = r"\w[\w.-]{0,63}"


def stored(store: Store, digest: str) -> Contents:
    if (contents := store.bot_versions.contents([digest]).get(digest)) is None:
        raise Denial("missing", "no_such_contents", "That text is no longer kept.")
    return contents


def check(store: Store, before: Bot, after: Bot, written: Mapping[str, Contents]) -> None:
    if len(written) > MOST_WRITTEN:
        raise _refused("too_many_materials", f"Save at most {MOST_WRITTEN} new skills and documents at a time.")
    for kind, given in (("skills", after.skills), ("knowledge", after.knowledge)):
        for name in (name for name, times in Counter(each.name.lower() for each in given).items() if times > 1):
            with _at(kind):
                raise _refused("material_name_taken", f"Two skills, or two documents, are named {name}.")
    skills = [each for each in after.skills if each not in before.skills]
    documents = [each for each in after.knowledge if each not in before.knowledge]
    weighed = after.knowledge if documents else ()
    known = store.bot_versions.contents({each.digest for each in (*skills, *weighed)} - set(written)) | dict(written)
    for skill in skills:
        with _at(f"skills.{after.skills.index(skill)}"):
            _check_skill(skill, _checked(skill, known, written))
    for document in documents:
        with _at(f"knowledge.{after.knowledge.index(document)}"):
            if len(_checked(document, known, written).files) != 1:
                raise _refused("bad_document", f"The document {document.name} has to be one file.")
    with _at("knowledge"):
        _check_together(weighed, known)


@contextmanager
def _at(field: str) -> Iterator[None]:
    """Names the part of the definition that a denial is about."""
    try:
        yield
    except Denial as denial:
        denial.field = f"definition.{field}"
        raise


def _check_together(documents: Sequence[Material], known: Mapping[str, Contents]) -> None:
    for name in (each.name for each in documents if _is_a_folder(each.name, (other.name for other in documents))):
        raise _refused("bad_path", f"{name} cannot be both a document and a folder of others.")
    if sum(_size(known[each.digest]) for each in documents if each.digest in known) > MAX_KNOWLEDGE_CHARS:
        raise _refused("too_much_knowledge", f"A bot's documents may have {MAX_KNOWLEDGE_CHARS:,} characters in all.")


def _checked(material: Material, known: Mapping[str, Contents], written: Mapping[str, Contents]) -> Contents:
    """Validates a material's contents. Stored paths are not checked again: real files may break the form's rules."""
    if (contents := known.get(material.digest)) is None:
        raise _refused("no_such_contents", f"The text of {material.name} is no longer kept.")
    if _size(contents) > MAX_MATERIAL_CHARS:
        raise _refused("material_too_large", f"{material.name} has over {MAX_MATERIAL_CHARS:,} characters.")
    paths = (material.name, *contents.files)
    for path in (path for path in paths if material.digest in written or path not in contents.files):
        is_also_a_folder = path in contents.files and _is_a_folder(path, contents.files)
        if is_also_a_folder or not _stays_in_its_folder(path):
            raise _refused("bad_path", f"{path!r} is no file's name. Write one such as notes/prices.md.")
    return contents


def _check_skill(skill: Material, contents: Contents) -> None:
    if not (re.fullmatch(_SKILL_NAME, skill.name) and skill.description and contents.files.get(SKILL_FILE, "").strip()):
        raise _refused("bad_skill", f"The skill {skill.name} needs a one-word name, a description and a {SKILL_FILE}.")


def _is_a_folder(path: str, paths: Iterable[str]) -> bool:
    return any(other.startswith(f"{path}/") for other in paths)


def _stays_in_its_folder(path: str) -> bool:
    """Whether a path is safe for an export to write as a file."""
    return path.isprintable() and not {"\\", ":"} & set(path) and not {"", ".", ".."} & set(path.split("/"))


def _size(contents: Contents) -> int:
    return sum(map(len, contents.files.values()))


def _refused(code: str, message: str) -> Denial:
    return Denial("invalid", code, message)
