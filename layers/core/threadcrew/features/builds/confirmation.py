"""A contract as its author sees it, with every command that it would have a host run."""

from collections.abc import Iterator, Sequence

from threadcrew.domain.builds import echoes, proofs
from threadcrew.domain.builds.contracts import TESTS, Check, Contract
from threadcrew.domain.builds.project import SHOWN_DIGEST
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.attempt_results import Suggest

_TERMS = ("name", "mode", "target", "features", "checks", "bounds", "build", "test", "start", "folder", "usage", "host")


def suggestion(task: str, contract: Contract, cautions: Sequence[Phrase], before: Contract | None) -> Suggest:
    commands = [f"# {name}\n{command}" for name, command in contract.commands.items()]
    sandbox = contract.abilities.sandbox
    text = phrase(
        "contract.whole",
        task=task,
        name=contract.name,
        version=contract.version,
        basis=_basis(contract),
        mode=phrase(f"contract.{contract.mode}"),
        cautions=phrase("contract.cautions", cautions=tuple(cautions)) if cautions else "",
        features=tuple(
            phrase(f"contract.feature_{proof}", text=feature) for feature, proof in proofs.of_features(contract).items()
        ),
        checks=tuple(_checks(contract)),
        commands=phrase("contract.commands", commands="\n".join(commands)) if commands else "",
        bounds=contract.bounds,
        place=phrase("contract.confined" if sandbox else "contract.unconfined", host=contract.host, sandbox=sandbox),
        usage=contract.usage or "—",
    )
    if before:
        changed = (
            phrase(f"contract.new_{name}") for name in _TERMS if getattr(before, name) != getattr(contract, name)
        )
        text = phrase("contract.edited", contract=text, changes=tuple(changed) or (phrase("plan.unchanged"),))
    return Suggest(contract, text, f"{contract.name} ({contract.mode}): {'; '.join(contract.features)}"[:1000])


def _basis(contract: Contract) -> Phrase:
    report = phrase("contract.from_report", task=contract.report, digest=contract.report_digest[:SHOWN_DIGEST])
    version = phrase("contract.from_version", file=contract.previous.name) if contract.previous else None
    if version and contract.report:
        return phrase("contract.from_both", version=version, report=report)
    return version or report


def _checks(contract: Contract) -> Iterator[Phrase]:
    for about in contract.required:
        if about == TESTS and not contract.abilities.is_strict:
            yield phrase("build.tests_uncounted")
        elif contract.check_for(about) is None:
            yield phrase(f"build.check_{about}")
    for number, check in enumerate(contract.checks, 1):
        expect = phrase("contract.expect", text=check.expect) if check.expect else ""
        said = phrase("contract.check", number=number, name=check.name, how=_how(check), expect=expect)
        yield phrase("contract.check_of", check=said, feature=check.feature, proof=_proof(contract, check))


def _proof(contract: Contract, check: Check) -> Phrase:
    if proofs.promised(contract, check) == "content":
        return phrase("contract.proves_content")
    typed = (check.input, *(act.text for act in check.acts if act.do == "fill"))
    is_echoed = any(echoes.echoed(text, check.expect) for text in typed)
    return phrase("contract.proves_echo" if is_echoed else "contract.proves_effect")


def _how(check: Check) -> Phrase:
    how = phrase("contract.run") if check.command else phrase("contract.open", path=f"/{check.path}")
    for act in check.acts:
        how = phrase(f"contract.{act.do}", before=how, on=act.on, text=act.text)
    return how
