"""`bots import`, `list`, `export` and `delete`."""

from tests.behaviour.infra.folders import files_in, skill, write


def test_a_large_workspace_answers_outlasts_apply_and_comes_out_again(stack, run, tmp_path):
    files = {
        "MEMORY.md": "# MEMORY.md\n\n" + "".join(f"- Fact {number}.\n" for number in range(110)),
        "skills/triage/SKILL.md": skill(),
        "knowledge/long.md": "More than an item holds.\n" * 20_000,
    }
    assert run("bots", "import", write(tmp_path / "almanac", files | {"SOUL.md": "Be the almanac."})).code == 0
    assert "--replace" in run("bots", "import", "almanac").error
    assert "has this configuration already" in run("apply").out
    assert stack.outcome(stack.slack, stack.tell(stack.slack, "@almanac hello")) == "done"
    assert "Be the almanac." in stack.model.calls[-1].system

    assert run("bots", "export", "almanac", "out").code == 0
    assert files_in(tmp_path / "out").items() > files.items()
    assert run("bots", "delete", "almanac", "--yes").code == 0
    assert {row["name"] for row in run("bots", "list", "--json").json["bots"]} == set(stack.config["bots"])
