from operator import itemgetter
from typing import Annotated
from urllib.parse import quote

import typer

from threadcrew_infra.commands import listings
from threadcrew_infra.commands.options import Json, Stack, State, Url, connected

Identity = Annotated[str, typer.Argument(metavar="PLATFORM:ID", help="A person, such as slack:U012AB3CD.")]

app = typer.Typer(help="Decide who may ask.", no_args_is_help=True)


@app.command("list")
def list_command(state: State = None, stack: Stack = None, url: Url = None, as_json: Json = False) -> None:
    """Show who has been added, removed or linked, and who has asked this month."""
    with connected(state, stack, url) as api:
        people = sorted(api.pages("/people", "people"), key=itemgetter("identity"))
    rows: list[dict[str, object]] = [
        {
            "identity": person["identity"],
            "access": "by their role" if person["access"] == "role" else person["access"],
            "name": person["name"],
            "linked": tuple(person["linked"]),
        }
        for person in people
    ]
    if as_json:
        return listings.as_json(people=rows)
    return listings.table(rows) if rows else print("Nobody has asked this month. Full members need no adding.")


@app.command()
def add(identity: Identity, state: State = None, stack: Stack = None, url: Url = None) -> None:
    """Give access to a guest, an outsider or a removed person. With --url, the token has to grant access."""
    with connected(state, stack, url) as api:
        person = api.call("PUT", _path(identity))
    as_owner = f", and is an owner on: {', '.join(person['owner_on'])}" if person["owner_on"] else ""
    print(f"{person['identity']} may ask{as_owner}.")


@app.command()
def remove(identity: Identity, state: State = None, stack: Stack = None, url: Url = None) -> None:
    """End a person's access, sign-ins, tasks and open approvals, under all their identities. The audit stays."""
    with connected(state, stack, url) as api:
        person = api.call("DELETE", _path(identity))
    print(f"Removed {', '.join([person['identity'], *person['linked']])}.")


def _path(identity: str) -> str:
    return f"/people/{quote(identity, safe='')}"
