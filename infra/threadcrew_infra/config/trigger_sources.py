"""A trigger's `webhook` and `aws`."""

from typing import Annotated, Self

from pydantic import model_validator

from threadcrew.domain.triggers.trigger import AwsEvents, Signature, Webhook
from threadcrew_infra.config.fields import Mistake, Section, any_case, matching

RuleName = Annotated[
    str, matching(r"(?a)([\w./-]{1,256}/)?[\w.-]{1,64}", "write a rule's name, such as alarms, and not its ARN")
]
TopicName = Annotated[
    str, matching(r"(?a)[\w-]{1,256}", "write a standard topic's name, such as alarms, and not its ARN")
]


class WebhookSection(Section):
    signature: Annotated[Signature, any_case(Signature)]
    """[How the sender proves itself](webhooks.md#signatures)."""
    secret: Annotated[str, matching("[ -~]{1,1000}", "write up to 1,000 ASCII characters")]
    """The secret that the sender signs with, or sends as its token. Make it long and random."""
    header: str = ""
    """The header that holds the signature, for `hmac`."""
    id_header: str = ""
    """The header that holds a delivery's id, for `hmac` and `bearer`."""

    @property
    def source(self) -> Webhook:
        return Webhook(self.signature, self.header, self.id_header)


class AwsSection(Section):
    rules: tuple[RuleName, ...] = ()
    """EventBridge rules in the stack's region, as `NAME`, or `BUS/NAME` on another bus than the default."""
    topics: tuple[TopicName, ...] = ()
    """The names of SNS topics in the stack's region."""

    @property
    def source(self) -> AwsEvents:
        return AwsEvents(self.rules, self.topics)

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.rules or self.topics):
            raise Mistake("this names no source. Add rules or topics, such as rules: [alarms]")
        return self
