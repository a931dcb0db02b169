import sys
from typing import TYPE_CHECKING

import typer

from threadcrew.domain.people.accounts import OWNER, PASS_LASTS_S
from threadcrew_infra.commands.options import Stack, State, administering
from threadcrew_infra.problem import Problem

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration

TERMS = f"It works once, within {PASS_LASTS_S // 60} minutes"

app = typer.Typer()


@app.command()
def login(state: State = None, stack: Stack = None) -> None:
    """Print a link that signs one browser in to the web chat and the console as the owner, within 15 minutes."""
    with administering(state, stack) as target:
        link = owners_link(target)
    print(f"Open this to sign in as the owner. {TERMS}.", file=sys.stderr)
    print(link)


def owners_link(stack: "Administration") -> str:
    from threadcrew.accounts import sign_in_links

    if not stack.deployment.settings.url:
        raise Problem(f"{stack.name} has no configuration yet. Run {stack.command('apply')}.")
    return sign_in_links.issue(stack.deployment, PASS_LASTS_S, account=OWNER.id).url


def announce(stack: "Administration") -> None:
    """Tells how to sign in. It prints a link only to a terminal, since other output may be a shared log."""
    if not sys.stdout.isatty():
        print(f"To sign in to the web chat as the owner: {stack.command('login')}\n", flush=True)
        return
    print(f"Sign in to the web chat as the owner: {owners_link(stack)}")
    print(f"{TERMS}; {stack.command('login')} makes another.\n", flush=True)
