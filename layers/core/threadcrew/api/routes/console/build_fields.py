"""The API's representation of builds' contracts and checks."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel, Field

from threadcrew.api.fields import from_record
from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.domain.builds import contracts, finding_phrases, proofs
from threadcrew.domain.builds.contracts import Target
from threadcrew.domain.builds.proofs import Proof
from threadcrew.domain.settings import Language
from threadcrew.domain.text.redaction import redact


class Abilities(BaseModel):
    sandbox: str | None = Field(description="The sandbox's name. Null if builds are not confined.")
    browser: bool
    publishes: bool
    system: str
    programs: list[str] = Field(description="The usual toolchains that a build finds there.")

    @classmethod
    def of(cls, abilities: contracts.Abilities) -> Self:
        return from_record(cls, abilities, sandbox=abilities.sandbox or None)


class Act(BaseModel):
    do: Literal["click", "fill"]
    on: str
    text: str


class Check(BaseModel):
    name: str
    command: str = Field(description="It has to exit with 0. If it is empty, a browser opens the path and acts.")
    path: str
    acts: list[Act]
    expect: str = Field(description="The text that the command's output or the page must have.")
    feature: str | None = Field(description="The feature that the check tests.")

    @classmethod
    def of(cls, check: contracts.Check) -> Self:
        return cls(
            name=redact(check.name),
            command=redact(check.command),
            path=redact(check.path),
            acts=[Act(do=act.do, on=redact(act.on), text=redact(act.text)) for act in check.acts],
            expect=redact(check.expect),
            feature=redact(check.feature) or None,
        )


class Contract(BaseModel):
    target: Target
    features: list[str]
    checks: list[Check]
    bounds: str
    usage: str
    build: str = Field(description="A shell command, like `test` and `start`. Empty if there is none.")
    test: str
    start: str
    host: str
    abilities: Abilities = Field(description="The host's, as they were promised.")
    report: str | None = Field(description="The task whose report it builds.")

    @classmethod
    def of(cls, contract: contracts.Contract) -> Self:
        return cls(
            target=contract.target,
            features=list(map(redact, contract.features)),
            checks=list(map(Check.of, contract.checks)),
            bounds=redact(contract.bounds),
            usage=redact(contract.usage),
            build=redact(contract.build),
            test=redact(contract.test),
            start=redact(contract.start),
            host=contract.host,
            abilities=Abilities.of(contract.abilities),
            report=contract.report or None,
        )


class Feature(BaseModel):
    text: str
    proof: Proof = Field(description="What the checks that name it have proven. `none` is unchecked.")


class Cause(BaseModel):
    text: str
    output: str = Field(description="What a command or a page has shown.")


class Finding(BaseModel):
    about: str = Field(description="archive, readme, build, tests, start, desktop, phone, links, or check-1 and so on.")
    name: str | None = Field(description="The name, if this is one of the contract's own checks.")
    passed: bool | None = Field(description="Null if it was not run.")
    evidence: str = Field(description="The evidence of a failure, as the agent got it.")
    causes: list[Cause] = Field(description="The causes of a failure, if the host named any.")
    proof: Proof | None = Field(description="What one of the contract's own checks has proven.")
    count: int = Field(description="How many tests passed, or how many links were followed. 0 if uncounted.")


def features(contract: contracts.Contract, built: contracts.Built) -> list[Feature]:
    return [Feature(text=redact(text), proof=proof) for text, proof in proofs.of_features(contract, built).items()]


def findings(
    contract: contracts.Contract, abouts: Iterable[str], found: Iterable[contracts.Finding], language: Language = "en"
) -> list[Finding]:
    made = {each.about: each for each in found}
    return [_finding(about, contract.check_for(about), made.get(about), language) for about in abouts]


def _finding(about: str, check: contracts.Check | None, made: contracts.Finding | None, language: Language) -> Finding:
    causes = made.causes if made else ()
    return Finding(
        about=about,
        name=redact(check.name) if check else None,
        passed=made.passed if made else None,
        evidence=made.evidence if made else "",
        causes=[Cause(text=say_plainly(finding_phrases.cause(each), language), output=each.output) for each in causes],
        proof=proofs.found(check, made) if check else None,
        count=made.count if made else 0,
    )
