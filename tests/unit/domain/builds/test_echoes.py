import pytest

from threadcrew.domain.builds.echoes import echoed, with_suffix


@pytest.mark.parametrize(
    ("typed", "expect", "fresh"),
    [
        ("milk", "Added MILK.", "Added MILKQZ."),
        ("Buy oat milk", "oat milk", "oat milkqz"),
        ("牛奶", "已添加牛奶", "已添加牛奶qz"),
        ("ann@mail.example", "Sent to ann@mail.example", "Sent to annqz@mail.example"),
        ("add", "Added", "Added"),
        ("todo", "./todo todo.py todo_list todo", "./todo todo.py todo_list todoqz"),
        ("2", "2 + 3 = 5", "2 + 3 = 5"),
        ("2030-01-01T10:00", "2030-01-01T10:00", "2030-01-01T10:00"),
        ("#ffaa00", "#ffaa00", "#ffaa00"),
        ("", "milk", "milk"),
    ],
)
def test_words_that_are_expected_back_get_a_suffix_and_keep_their_form(typed, expect, fresh):
    assert with_suffix(expect, filter(None, [echoed(typed, expect)]), "qz") == fresh
