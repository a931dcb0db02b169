"""`threadcrew install` and `threadcrew installations`."""

from typing import Annotated, Any
from urllib.parse import quote

import typer

from threadcrew.domain.people.codes import INVITATION_LASTS_S
from threadcrew.platforms import PLATFORMS
from threadcrew_infra.api import Denied
from threadcrew_infra.commands import listings, options
from threadcrew_infra.commands.options import Json, PlatformName, PublicUrl, Stack, State, Url, administering, connected
from threadcrew_infra.problem import Problem

install_app = typer.Typer()
app = typer.Typer(help="See and unlink workspaces, servers and chats.", no_args_is_help=True)


@install_app.command()
def install(
    platform: PlatformName,
    app_name: Annotated[str, typer.Option("--app", metavar="NAME", help="One of the platform's `apps`, by name.")] = "",
    state: State = None,
    stack: Stack = None,
    url: PublicUrl = None,
) -> None:
    """Print a link that adds one workspace, server or chat within 24 hours. Its user becomes an owner there.

    The link works once. For Slack, a local stack needs an https tunnel as --url, and a whole Enterprise Grid
    organisation is refused.
    """
    with administering(state, stack) as target:
        from threadcrew.tasks.commands import links
        from threadcrew.tasks.commits import commit

        key, path = f"{platform}@{app_name.lower()}".removesuffix("@"), PLATFORMS[platform].oauth_path
        from threadcrew_infra.platforms import applied_setups

        setups = applied_setups(target.deployment)
        if platform not in setups:
            raise Problem(f"{platform.title()} is not configured. Begin with {target.command(f'connect {platform}')}.")
        if key not in setups:
            others = ", ".join(each.app.name for each in setups.values() if each.name == platform and each.app.name)
            advice = f"Name one of: {others}" if others else "Leave out --app"
            raise Problem(f"The stack has no {platform.title()} app named {app_name}. {advice}.")
        back = (url or target.url) + path if path else ""
        code, _ = commit(target.deployment, lambda tx: links.issue(tx, INVITATION_LASTS_S, app=key, redirect_url=back))
    print(setups[key].invitation(code, back))
    print(f"\nIt works once, within {INVITATION_LASTS_S // 3600} hours. Whoever uses it becomes an owner there.")


@app.command("list")
def list_command(state: State = None, stack: Stack = None, url: Url = None, as_json: Json = False) -> None:
    """Show each installation, how it was linked, and its owners."""
    with connected(state, stack, url) as api:
        rows = list(map(_row, api.pages("/installations", "installations")))
    if as_json:
        return listings.as_json(installations=rows)
    return listings.table(rows) if rows else print("Nothing is linked. Begin with `threadcrew connect`.")


@app.command()
def remove(
    installation: Annotated[str, typer.Argument(metavar="INSTALLATION", help="Its id, as the list shows it.")],
    state: State = None,
    stack: Stack = None,
    url: Url = None,
) -> None:
    """Unlink an installation, end its tasks, and unbind it from every host."""
    advice = {
        "not_linked": f"{options.command_for('installations list', state, stack)} shows what is.",
        "configured": f"Take it out, and run {options.command_for('apply', state, stack)}.",
    }
    with connected(state, stack, url) as api:
        try:
            api.call("DELETE", f"/installations/{quote(installation, safe='')}")
        except Denied as denied:
            raise Problem(f"{denied} {advice.get(denied.code, '')}".strip()) from None
    print(f"Unlinked {installation}.")


def _row(installation: dict[str, Any]) -> dict[str, object]:
    state = installation["state"]
    return {
        "installation": installation["id"],
        "state": state if state in ("configured", "invited") else f"ended: {state}",
        "since": listings.local_time(installation["since"]),
        "name": installation["name"],
        "owners": tuple(installation["owners"]),
    }
