"""Which shared tests also run on the platforms beyond the usual ones. All of those runs are slow tests.

The fixtures `chat` and `platform` multiply hundreds of tests, so CI has them only on the usual platforms. Any other
gets the tests in `CHOSEN`, except those that need an ability which it lacks. Each entry is a part of a test's id.
"""

from tests.fakes.platforms import SERVICES
from threadcrew.platforms import PLATFORMS

USUAL = ("slack", "telegram", "discord", "web")

CHOSEN = (
    "accounts/test_from_chat.py",
    "accounts/test_link_codes.py",
    "accounts/test_origin_checks.py",
    "agents/context/test_files_made.py",
    "agents/context/test_history.py",
    "agents/crews/test_plan_confirmation.py",
    "agents/crews/test_task_rooms.py",
    "agents/test_isolation.py",
    "app/test_recovery.py",
    "connections/test_personal_",
    "delivery/test_long_answers.py",
    "delivery/test_outbox.py",
    "delivery/test_streaming.py",
    "hosts/test_approvals.py",
    "intake/test_addressed_commands.py",
    "intake/test_bursts.py",
    "intake/test_turns_and_limits.py",
    "tasks/commands/test_commands.py",
    "tasks/commands/test_identity_links.py",
    "triggers/test_messages.py",
    "waits/test_replies.py",
)

NEEDS = {
    (lambda platform, _: not platform.uploads_on_consent): (
        "test_a_file_alone_is_an_answer",
        "test_a_file_comes_back_in_the_thread",
        "test_a_file_loses_its_secrets_and_keeps_its_tags",
        "test_a_file_of_a_crew_comes_back_in_its_room",
        "test_a_file_passes_to_the_next_step",
        "test_a_file_that_changed_in_the_bucket_is_not_posted",
        "test_an_upload_that_fails_is_made_again",
        "delivery/test_long_answers.py",
    ),
    (lambda platform, _: platform.closes_rooms_by != "nothing"): (
        "test_a_room_is_not_deleted_while_something_runs_there",
        "test_a_task_that_begins_after_the_confirmation_saves_the_room",
        "test_nobody_else_can_have_it_deleted",
        "test_the_author_has_the_room_deleted",
    ),
    (lambda platform, _: platform.app_ids): (
        "test_a_pattern_and_a_filter_choose_among_an_apps_posts",
        "test_a_persons_post_that_matches_runs_once_as_its_author",
        "test_an_app_that_answers_our_answer",
        "test_an_apps_",
        "test_other_apps_people_other_rooms",
    ),
    (lambda _, service: service.quotes == "anywhere"): (
        "test_a_reply_in_ones_own_words_is_about_the_plan_that_it_quote",
        "test_a_reply_to_a_paused_tasks_message",
        "test_a_reply_to_the_pause_notice",
        "test_a_streamed_answer_is_in_the_history_once",
        "test_with_two_open_plans",
        "replies to the old post",
    ),
    (lambda _, service: not service.room_for_files): (
        "test_a_burst_sees_what_others_said_between_its_messages",
        "test_the_files_of_every_message_reach_the_bot",
    ),
    (lambda _, service: not service.deactivates_leavers): (
        "test_leaving_ends_browsers_sockets_links_and_tasks_and_coming_back",
        "test_no_link_lets_in_someone_who_has_left_until_an_owner_keeps",
    ),
    (lambda _, service: service.types_in_channels): ("test_the_room_sees_that_a_bot_works",),
    (lambda _, service: not service.has_long_posts): ("test_a_long_plan_has_its_buttons_at_its_end",),
}
"""The tests that need an ability, which is read from a platform's manifest or else from its row for the tests."""


def runs_on(name, test_id):
    lacking = (part for has, parts in NEEDS.items() if not has(PLATFORMS[name], SERVICES[name]) for part in parts)
    return any(part in test_id for part in CHOSEN) and not any(part in test_id for part in lacking)
