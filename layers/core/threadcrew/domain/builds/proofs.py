"""How much a check proves of its feature. No post or page may claim more."""

from typing import Literal

from threadcrew.domain.builds.contracts import Built, Check, Contract, Finding, about_check

Proof = Literal["behaviour", "content", "none"]
"""What is proven: that actions have their effect, only that a page or a command shows some text, or nothing."""
Coverage = Literal["full", "content", "partial", "none"]
"""Each feature's behaviour is proven; some have only their content proven; some are unchecked; or all are."""


def promised(contract: Contract, check: Check) -> Proof:
    """What the check would prove by passing on the contract's host."""
    return "behaviour" if check.has_actions and contract.abilities.is_strict else "content"


def found(check: Check, finding: Finding | None) -> Proof:
    if finding is None or not finding.passed:
        return "none"
    return "behaviour" if check.has_actions and finding.has_effect else "content"


def of_features(contract: Contract, built: Built | None = None) -> dict[str, Proof]:
    """Return each feature's best proof among the checks that name it: as promised, or as found in `built`."""
    findings = {each.about: each for each in built.findings} if built else {}
    proven = {
        (check.feature, found(check, findings.get(about_check(index))) if built else promised(contract, check))
        for index, check in enumerate(contract.checks)
    }
    best_first: tuple[Proof, ...] = ("behaviour", "content")
    return {
        feature: next((proof for proof in best_first if (feature, proof) in proven), "none")
        for feature in contract.features
    }


def coverage(contract: Contract, built: Built) -> Coverage:
    proofs = set(of_features(contract, built).values())
    if not contract.is_verified or proofs <= {"none"}:
        return "none"
    return "partial" if "none" in proofs else "content" if "content" in proofs else "full"
