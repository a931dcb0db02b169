"""Turns a round's findings into phrases for people. Only a passed finding is worded as a success."""

from collections.abc import Iterator

from threadcrew.domain.builds import proofs
from threadcrew.domain.builds.contracts import LINKS, TESTS, Built, Cause, Contract, Finding
from threadcrew.domain.phrases import Phrase, phrase


def results(contract: Contract, built: Built) -> Iterator[Phrase]:
    found = {each.about: each for each in built.findings}
    for about in dict.fromkeys([*contract.required, *found]):
        if about not in found:
            yield phrase("build.not_run", what=_topic(contract, about))
        elif found[about].passed:
            yield phrase("build.passed", what=_claim(contract, found[about]))
        else:
            yield phrase("build.failed", what=_topic(contract, about))


def failure(contract: Contract, finding: Finding, most_causes: int, most_chars: int) -> Phrase:
    """Explain a failed finding by its causes and their output, or by its evidence if the host names no cause."""
    causes = finding.causes or (Cause("unnamed" if finding.evidence else "unreported", output=finding.evidence),)
    shown = causes[:most_causes]
    explained = paragraphs(*(_with_output(each, most_chars // len(shown)) for each in shown))
    return phrase("build.caused_by", what=_topic(contract, finding.about), causes=explained)


def cause(of: Cause) -> Phrase:
    return phrase(f"cause.{of.kind}", subject=of.subject)


def paragraphs(first: Phrase, *rest: Phrase) -> Phrase:
    return phrase("build.paragraphs", first=first, rest=paragraphs(*rest)) if rest else first


def _with_output(of: Cause, most_chars: int) -> Phrase:
    """Give a cause with both ends of its output, where errors are usually named."""
    half = most_chars // 2
    output = of.output if len(of.output) <= most_chars else f"{of.output[:half]}\n…\n{of.output[-half:]}"
    return phrase("build.with_output", cause=cause(of), output=output) if output else cause(of)


def _topic(contract: Contract, about: str) -> Phrase:
    check = contract.check_for(about)
    return phrase("build.topic_check", name=check.name) if check else phrase(f"build.topic_{about}")


def _claim(contract: Contract, finding: Finding) -> Phrase:
    if check := contract.check_for(finding.about):
        if proofs.found(check, finding) == "behaviour":
            return phrase("build.own_check", name=check.name)
        return phrase("build.without_effect" if check.has_actions else "build.only_content", name=check.name)
    if finding.about == TESTS:
        return phrase("build.tests_counted", count=finding.count) if finding.count else phrase("build.tests_uncounted")
    if finding.about == LINKS:
        return phrase("build.links_followed", count=finding.count)
    return phrase(f"build.check_{finding.about}")
