"""The stack that an export came from may still be running its schedules, or be gone for good."""

from tests.schedules import REQUEST, runs


def test_an_imported_schedule_is_suspended_and_the_importer_and_its_author_are_told(crew, web, import_with):
    printed = import_with([], [])
    (schedule,) = (each for each in crew.store.schedules.all() if REQUEST in repr(each))
    crew.wait(600)
    (told,) = (post for post in web.posts if "may still be running it" in post.text and schedule.id in post.text)
    assert (runs(web), told.fields["mentions"]) == ([], [schedule.author.id])
    assert (schedule.id in printed, "--run-schedules" in printed) == (True, True)


def test_importing_again_with_the_option_starts_it(crew, web, import_with):
    printed = import_with([], ["--run-schedules"])
    crew.wait(600)
    assert len(runs(web)) == 1
    count = len(list(crew.store.schedules.all()))
    assert (f"Schedules that run here: {count}." in printed, "suspended" in printed) == (True, False)
