"""Open browsers learn of a change to people, by their socket or their next poll."""

import pytest

from tests.behaviour.accounts.callers import invited, script_of

FLUSH_OUTBOX = {"room": "", "version": 0}
CHANGES = {
    "a new name": lambda owner, ann, id_: ann.do("PATCH", "/me", {"name": "Anna"}),
    "a new role": lambda owner, ann, id_: owner.do("PATCH", f"/accounts/{id_}", {"owner": True}),
    "a newcomer": lambda owner, ann, id_: invited(owner, "Cy"),
    "a removal": lambda owner, ann, id_: owner.do("DELETE", f"/people/web:{id_}"),
}


def revision(caller):
    return caller.do("GET", "/rooms")["people_revision"]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_people_reaches_someone_who_shares_no_room_with_them(crew, owner, ann, change):
    bob = invited(owner, "Bob")
    frames, before = bob.listen(), revision(bob)
    CHANGES[change](owner, ann, ann.me["id"])
    crew.settle()
    assert (frames, revision(bob) != before) == ([FLUSH_OUTBOX], True)


def test_someone_who_is_restored_is_back_in_open_browsers(owner, ann):
    path = f"/people/web:{ann.me['id']}"
    owner.do("DELETE", path)
    frames, before = owner.listen(), revision(owner)
    owner.do("PUT", path)
    assert (frames, revision(owner) != before) == ([FLUSH_OUTBOX], True)


def test_nobody_reads_the_people_again_for_a_token_or_a_link(owner, ann):
    frames, before = owner.listen(), revision(owner)
    script_of(ann)
    ann.do("POST", "/me/links")
    assert (frames, revision(owner)) == ([], before)


def test_two_people_of_one_name_have_different_tags_which_outlast_a_new_name(owner, ann):
    tag = ann.me["tag"]
    owner.do("PATCH", "/me", {"name": "Ann"})
    ann.do("PATCH", "/me", {"name": "Ann"})
    listed = owner.do("GET", "/accounts")["people"]
    assert sorted(each["tag"] for each in listed if each["name"] == "Ann") == ["owner", tag]
