"""Skills and knowledge."""

import pytest

from tests.fakes.models import Use, Uses
from threadcrew.domain.text.search_index import PASSAGE_CHARS, Index, passages


@pytest.fixture
def ask(crew, slack, grant, tmp_path):
    files = {
        "triage/SKILL.md": "---\nname: triage\ndescription: Sorts incidents by harm.\n---\nTHE-METHOD",
        "triage/levels.md": "THE-LEVELS",
        "handbook/leave.md": "Filler text.\n\n" * 500 + "Parental leave lasts sixteen weeks.",
        "handbook/报销.md": "差旅费用须在三十天内报销，需要发票。",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    grant(skills=[str(tmp_path / "triage")], knowledge=[str(tmp_path / "handbook")])

    def ask(*replies):
        crew.model.queue("researcher", *replies)
        return slack.texts(crew.tell(slack, "@researcher help"))[-1], crew.model.last("researcher").outputs

    return ask


def test_a_skill_is_listed_by_its_description_and_loaded_on_demand(crew, ask):
    loads = [Use("load_skill", name="triage", file=file) for file in ("levels.md", "../handbook/leave.md")]
    _, (skill, levels, outside, unknown) = ask(
        Use("load_skill", name="triage"), Uses(*loads, Use("load_skill", name="x")), "Done."
    )
    first = crew.model.calls[0]
    assert ("Sorts incidents by harm." in first.system, "THE-METHOD" in first.system + first.user) == (True, False)
    assert ("THE-METHOD" in skill, "levels.md" in skill, levels) == (True, True, "<skill>\nTHE-LEVELS\n</skill>")
    assert ("no such file" in outside, "no such skill" in unknown) == (True, True)


@pytest.mark.parametrize(
    ("query", "name", "found"),
    [
        ('parents "leaves" NEAR( week* -', "handbook/leave.md", "sixteen weeks"),
        ("怎么报销差旅费？", "handbook/报销.md", "三十天"),
        ("票", "handbook/报销.md", "发票"),
    ],
)
def test_knowledge_is_searched_by_passage_and_cited_by_name(ask, query, name, found):
    answer, (output,) = ask(Use("search_knowledge", query=query), f"It says so [{name}] [invented.md].")
    assert (output.startswith(f"<tool_output>\n[{name}]"), found in output, len(output) < 8_000) == (True,) * 3
    assert answer.split("Sources:")[1].split()[1:] == [name]


@pytest.mark.parametrize("query", ["zebra", '"*'])
def test_a_search_that_finds_nothing_says_so_and_lists_no_source(ask, query):
    answer, (output,) = ask(Use("search_knowledge", query=query), "I do not know.")
    assert (answer, "Nothing was found" in output) == ("I do not know.", True)


def test_another_bot_has_none_of_it(crew, slack, ask):
    crew.model.queue("writer", Uses(Use("load_skill", name="triage"), Use("search_knowledge", query="leave")), "No.")
    crew.tell(slack, "@writer help")
    assert ["no such tool" in output for output in crew.model.last("writer").outputs] == [True, True]


@pytest.mark.parametrize("separator", ["", " ", "。", "\n\n"])
def test_passages_are_short_and_lose_no_word(separator):
    words = [f"w{number:05d}" for number in range(2_000)]
    cut = list(passages(separator.join(words)))
    assert max(map(len, cut)) <= PASSAGE_CHARS
    assert all(any(word in passage for passage in cut) for word in words)


def test_chinese_is_matched_by_neighbouring_characters_also_next_to_latin_ones():
    index = Index(["销售报告", "用VPN报销"])
    assert (index.best("报销", 2), index.best("vpn", 2)) == ([1], [1])
