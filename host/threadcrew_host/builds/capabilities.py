"""What a host says that it can do for a build, and whether it still can."""

from threadcrew.domain.builds.contracts import SANDBOX, SHARED_NETWORK, Abilities, Contract

_WEAKEST_FIRST = ("", SHARED_NETWORK, SANDBOX)


def described(abilities: Abilities) -> str:
    return (
        f"Sandbox: {abilities.sandbox or 'none'}. Browser: {'yes' if abilities.browser else 'none'}. "
        f"Publishes: {'yes' if abilities.publishes else 'no'}. Programs: {', '.join(abilities.programs) or 'none'}."
    )


def lost(contract: Contract, now: Abilities) -> list[str]:
    """Return the abilities that the contract depends on and that the host no longer has."""
    then = contract.abilities
    is_lost = {
        f"the sandbox {then.sandbox}": then.sandbox not in _WEAKEST_FIRST[: _WEAKEST_FIRST.index(now.sandbox) + 1],
        "a browser": contract.has_pages and then.browser and not now.browser,
        "a command that publishes": contract.mode == "publication" and not now.publishes,
    }
    words = " ".join(contract.commands.values()).split()
    programs = [name for name in then.programs if name in words and name not in now.programs]
    return [*(what for what, holds in is_lost.items() if holds), *programs]
