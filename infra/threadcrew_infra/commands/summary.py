"""`threadcrew tasks summary`."""

from datetime import datetime
from typing import Any

from threadcrew_infra.commands import listings
from threadcrew_infra.commands.options import Json, Moment, Stack, State, Url, connected
from threadcrew_infra.commands.usage import cost_cells
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working

_NEEDS = {
    "approval": "needs an approval",
    "question": "needs an answer",
    "paused": "is paused",
    "undeliverable": "had a post refused by its platform",
    "no_report": "has no report",
    "suspended": "is suspended",
}


def summarise(
    since: Moment = None,
    until: Moment = None,
    state: State = None,
    stack: Stack = None,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Count what became of every request and event of a period, by default 24 hours, and list what needs someone."""
    if since is not None and until is not None and since > until:
        raise Problem("--since is later than --until. Swap them.")
    period = {name: at for name, at in (("since", since), ("until", until)) if at is not None}
    with connected(state, stack, url) as api, working("Counting"):
        summary = api.call("GET", "/summary", params=period)
    if as_json:
        return listings.as_json(**summary)
    print(f"From {listings.local_time(summary['since'])} to {listings.local_time(summary['until'])}")
    if summary["cut"] == "retention":
        print("Earlier records are no longer kept.")
    elif summary["cut"]:
        rest = datetime.fromtimestamp(summary["since"]).astimezone().isoformat()
        print(f"There was too much to count all of it. For the earlier part, add --until {rest}")
    print()
    listings.columns(_rows(summary))
    if summary["unaccounted"]:
        print(f"\n{summary['unaccounted']:,} of these have no stored outcome, so records are missing.")
    calls, tokens, dollars = cost_cells(summary["cost"])
    print(f"\nCost: {dollars}. Tokens: {tokens}.\n" if calls else "\nCost: nothing.\n")
    return _print_attention(summary)


def _rows(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    sources = summary["received_by_source"]

    def row(name: str, total: int, by_source: dict[str, int]) -> tuple[str, ...]:
        return name, *(f"{count:,}" for count in (total, *map(by_source.__getitem__, sources)))

    outcomes = (row(each["outcome"], each["total"], each["by_source"]) for each in summary["outcomes"])
    return [("OUTCOME", "ALL", *map(str.upper, sources)), *outcomes, row("received", summary["received"], sources)]


def _print_attention(summary: dict[str, Any]) -> None:
    shown, total = summary["attention"], summary["attention_total"]
    print("Needs someone:" if total else "Nothing needs anyone.")
    listings.columns((f"  {each['kind']} {each['id']} {_NEEDS[each['need']]}", each["link"]) for each in shown)
    if total > len(shown):
        print(f"  and {total - len(shown):,} more")
    if not summary["has_all_attention"]:
        print("There was no time to look at the oldest unfinished tasks.")
