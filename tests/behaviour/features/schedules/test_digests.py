from tests.fakes.models import Use


def test_a_scheduled_run_reads_its_room_and_cites_it(crew, platform, make, sweep_at):
    said = make(platform, bots=["writer"])
    news = crew.tell(platform, "The kiln is repaired", after=said)
    crew.model.queue("writer", Use("read_room", since="2027-01-15"), f"[Good news]({platform.link(news)})")
    sweep_at("2027-01-15 09:00Z")
    (read,) = crew.model.last("writer").outputs
    assert "The kiln is repaired" in read
    assert platform.link(news) in platform.posts[-1].links
    assert "not checked" not in platform.posts[-1].text
