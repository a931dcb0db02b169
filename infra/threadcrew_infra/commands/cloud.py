"""`threadcrew deploy` and `delete`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from threadcrew.platforms import EXTERNAL
from threadcrew_infra.addresses import is_local
from threadcrew_infra.cloud import event_sources
from threadcrew_infra.commands import listings, login, options
from threadcrew_infra.commands.configuration import apply_to, attach_platforms, detach_platforms, try_unknown_models
from threadcrew_infra.commands.options import ConfigFile, Yes, administering
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration
    from threadcrew_infra.config.schema import Config

Name = Annotated[str, typer.Option("--stack", metavar="NAME", parser=options.stack_name, help="The stack on AWS.")]

app = typer.Typer()


class Architecture(StrEnum):
    ARM = "arm64"
    X86 = "x86_64"


def _email(address: str) -> str:
    if not re.fullmatch(r"([\w.%+-]+@[\w.-]+)?", address):
        raise Problem('--alarm-email takes one address, such as ops@example.com, or "" for none.')
    return address


def _image(name: str) -> str:
    if not re.fullmatch(r"([\w.:-]+/[\w./:@-]+)?", name):
        raise Problem(
            "--listener-image takes the address of an image in a registry, such as "
            '123456789012.dkr.ecr.us-east-1.amazonaws.com/threadcrew-listener:1, or "" for none.'
        )
    return name


ListenerImage = Annotated[
    str | None, typer.Option(metavar="IMAGE", parser=_image, help='Run the listener on Fargate. "" stops it.')
]


@app.command()
def deploy(
    config: ConfigFile = options.CONFIG,
    stack: Name = "threadcrew",
    alarm_email: Annotated[
        str | None, typer.Option(metavar="ADDRESS", parser=_email, help='Also mail alarms there. "" stops it.')
    ] = None,
    dashboard: Annotated[bool | None, typer.Option(help="Keep a CloudWatch dashboard, for $3 a month.")] = None,
    log_days: Annotated[int | None, typer.Option(metavar="N", help="The days to keep logs. At first: 30.")] = None,
    architecture: Annotated[Architecture | None, typer.Option(help="The functions' CPU. At first: arm64.")] = None,
    listener_image: ListenerImage = None,
    snap_start: Annotated[bool | None, typer.Option(help="Start models from a snapshot, for $4 a month.")] = None,
    yes: Yes = False,
) -> None:
    """Create or update a stack in your AWS account, and apply the configuration.

    AWS_PROFILE and AWS_REGION choose the account and the region. It builds, shows the change set and asks, deploys, and
    registers with Telegram and Discord. If it fails or is interrupted, run it again.

    Options keep their values until you give others. They set the template's parameters AlarmEmail, WithDashboard,
    LogDays, Architecture, ListenerImage and SnapStart. --log-days takes the numbers that CloudWatch does, --alarm-email
    works once AWS's mail is confirmed, and --listener-image takes an arm64 image.
    """
    from threadcrew_infra.config.stdio import refuse_on_aws

    settings = options.configuration_in(config)
    refuse_on_aws(settings.settings.mcp)
    options.require_extra("pynamodb")
    from threadcrew_infra.cloud import stack_update
    from threadcrew_infra.cloud.account import Account, explained
    from threadcrew_infra.config import storage

    given = {
        "AlarmEmail": alarm_email,
        "Architecture": architecture,
        "LogDays": log_days,
        "ListenerImage": listener_image,
    }
    switches = {"WithDashboard": dashboard, "SnapStart": snap_start}
    given |= {name: str(is_on).lower() for name, is_on in switches.items() if is_on is not None}
    parameters = stack_update.checked({name: str(value) for name, value in given.items() if value is not None})
    with explained():
        account = Account()
        identity = account.client("sts").get_caller_identity()
        wanted = storage.wanted(settings)
        options.can_ask(yes=yes)
        print(f"Deploying {stack} to the account {identity['Account']} in {account.region}, as {identity['Arn']}.")
        _warn_of_local_models(settings)
        stack_update.deploy(account, stack, parameters, ask=not yes)
    with administering(None, stack) as deployed, event_sources.following(deployed):
        apply_to(deployed, wanted.at(deployed.url, deployed.preview_url), yes=yes)
        print(f"\n{stack} is at {deployed.url}\n")
        attach_platforms(deployed, wanted)
        try_unknown_models(deployed)
        login.announce(deployed)
        _print_next_steps(deployed, settings, alarm_email)


@app.command()
def delete(
    stack: Name,
    with_data: Annotated[bool, typer.Option("--with-data", help="Also delete the table and the bucket.")] = False,
    yes: Yes = False,
) -> None:
    """Delete a stack on AWS, with its previews and its addresses at Telegram and Discord.

    The table, the bucket and the platform key stay, and it prints the export command that reads them. --with-data
    deletes them, also up to 90 days later. AWS keeps a backup of a deleted table for 35 days.

    SAM keeps its uploads in the stack aws-sam-cli-managed-default.
    """
    options.require_extra("pynamodb")
    from threadcrew_infra.cloud.account import Account, explained
    from threadcrew_infra.cloud.data_deletion import KEPT, delete_data
    from threadcrew_infra.cloud.stacks import Stacks

    with explained():
        account = Account()
        stacks = Stacks(account.client("cloudformation"), stack)
        gone = stacks.last_deleted() if with_data and stacks.find() is None else None
        (gone or stacks).existing()
        resources = gone.retained() if gone else stacks.resources()
        kept = {name: resources[name] for name in KEPT if resources.get(name)}
        data = f", and its data ({', '.join(kept.values())})" if with_data else ""
        options.confirm(f"Delete {stack} in {account.region}{data}?", yes=yes)
        if not gone:  # before the data, so that a stack which cannot be deleted stays whole
            with _detaching(stack), working(f"Deleting {stack}, which takes some minutes"):
                stacks.delete()
        if with_data:
            with working("Deleting its data"):
                delete_data(account, kept)
    print(f"Deleted {stack}.")
    if len(kept) == len(KEPT) and not with_data:
        print(f"These are kept, until you run this again with --with-data: {', '.join(kept.values())}")
        print(f"To read them: threadcrew export FILE --table {kept['Table']} --bucket {kept['Bucket']}")


@contextmanager
def _detaching(name: str) -> Iterator[None]:
    """Removes webhooks, targets and subscriptions after the block. Errors are ignored, so that they block nothing."""
    from threadcrew_infra.config.storage import stored

    url, setups, detach_events = "", {}, None
    with suppress(Problem), administering(None, name) as stack:
        detach_events = event_sources.detaching(stack)
        url, setups = stack.url, stored(stack.deployment).setups
    yield
    detach_platforms(url, setups.values())
    if detach_events:
        detach_events()


def _warn_of_local_models(config: "Config") -> None:
    for name, model in config.models.items():
        if model.base_url and is_local(model.base_url):
            print(f"warning: models.{name} is on this machine, which Lambda cannot reach. Run its bots on a host.")


def _print_next_steps(stack: "Administration", config: "Config", alarm_email: str | None) -> None:
    from threadcrew_infra.cloud.administration import AwsAdministration
    from threadcrew_infra.operations import aws_checks

    assert isinstance(stack, AwsAdministration)
    for found in aws_checks.quota(stack):
        if found.fix:
            listings.finding(found)
    dials_out = any(section.app.dials_out for section in config.platforms.values())
    if stack.has_listener and not dials_out:
        print(
            "warning: the listener on Fargate has nothing to listen to, and costs all the same. See --listener-image."
        )
    steps = [
        *([f"Confirm the subscription that AWS has mailed to {alarm_email}."] if alarm_email else []),
        f"If you have data from another stack, bring it first: {stack.command('import FILE')}",
        f"Check everything: {stack.command('doctor')}",
        *([f"Keep a listener running: {stack.command('listen')}"] if dials_out and not stack.has_listener else []),
        f"Talk to the crew: {stack.command('chat')}",
        *(
            f"Add {name.title()}: {stack.command(f'connect {name}')}"
            for name in EXTERNAL
            if name not in config.platforms
        ),
        *(
            f"Pair {host.name}: {stack.command(f'hosts add {host.name}')}"
            for host in stack.store.hosts.all()
            if not host.keys
        ),
    ]
    print("Next:", *steps, sep="\n  ")
