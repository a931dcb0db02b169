"""Whoever restores a removed owner is told that they are one again."""

from tests.behaviour.accounts.callers import invited


def test_the_list_says_which_of_the_removed_would_be_owners_again(owner, ann):
    member, former = (f"web:{each.me['id']}" for each in (ann, invited(owner, "Otto", owner=True)))
    for identity in (member, former):
        owner.do("DELETE", f"/people/{identity}")
    listed = {each["identity"]: each["owner_on"] for each in owner.do("GET", "/people")["people"]}
    assert (listed[member], listed[former]) == ([], ["web"])


def test_the_command_says_where_someone_is_an_owner_again(crew, owner, slack, terminal):
    configured = crew.deployment.settings.apps["slack"].owners[0]
    for identity in (f"web:{invited(owner, 'Otto', owner=True).me['id']}", f"slack:{configured}"):
        terminal(f"people remove {identity}")
        platform = identity.partition(":")[0]
        assert terminal(f"people add {identity}") == f"{identity} may ask, and is an owner on: {platform}.\n"
