"""What a contract can promise on the hosts that there are. Code decides that, whatever the model has drafted."""

from threadcrew.domain.bots.catalog import Catalog
from threadcrew.domain.builds.contracts import SHARED_NETWORK, Contract, Mode
from threadcrew.domain.hosts.host import Host
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import BUILDER
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution


def hosts_for(store: Store, catalog: Catalog) -> list[Host]:
    """Return the hosts on which this author may build here, or raise `Refusal`."""
    hosts = filter(None, map(store.hosts.get, store.settings().builds.hosts))
    able = [host for host in hosts if host.keys and host.builds and catalog.scope.installation in host.installations]
    if not able:
        raise Refusal("no_build_host")
    if why := catalog.objection(BUILDER, bot_resolution.builder(store, able[0].name)):
        raise Refusal("may_not_build", reason=why)
    return able


def assign_host(wanted: Contract, hosts: list[Host], now: float) -> tuple[Contract, list[Phrase]]:
    """Fit the contract to the most capable host. Return it, with cautions about what that host cannot do or check."""
    offers = [wanted.replace(host=host.name, abilities=host.builds) for host in hosts if host.builds]
    present = {host.name for host in hosts if host.is_present(now)}
    contract = max(
        offers,
        key=lambda offer: (
            offer.host == wanted.host,
            _mode(offer) == wanted.mode,
            offer.is_verified,
            bool(offer.abilities.sandbox),
            offer.abilities.is_strict,
            offer.host in present,
        ),
    )
    cautions = []
    if (mode := _mode(contract)) != wanted.mode:
        cautions.append(phrase(f"contract.no_{wanted.mode}", host=contract.host, instead=phrase(f"contract.{mode}")))
    if not contract.is_verified:
        key = "contract.no_browser" if contract.has_pages else "contract.no_checker"
        cautions.append(phrase(key, host=contract.host))
    if not contract.abilities.sandbox:
        cautions.append(phrase("contract.no_sandbox", host=contract.host))
    elif contract.abilities.sandbox == SHARED_NETWORK:
        cautions.append(phrase("contract.shared_network", host=contract.host))
    if not contract.abilities.is_strict:
        cautions.append(phrase("contract.not_strict", host=contract.host))
    has_browser = contract.has_pages and contract.abilities.browser
    runnable = tuple(each for each in contract.checks if each.command or has_browser)
    return contract.replace(mode=mode, checks=runnable), cautions


def _mode(contract: Contract) -> Mode:
    if contract.mode == "publication" and contract.has_pages and contract.abilities.publishes:
        return "publication"
    if contract.mode in ("preview", "publication"):
        return "preview" if contract.target == "site" else "package"
    return contract.mode
