"""An owner's page learns what a new deployment still lacks."""


def test_the_first_steps_are_due_until_there_is_a_model_and_a_platform(crew, owner, slack):
    assert owner.do("GET", "/first-steps") == {"has_model": True, "has_platform": True}
    batch = crew.store.batch(crew.clock())
    batch.put_settings(crew.store.settings().replace(models={}, apps={}))
    batch.commit()
    crew.clock.now += crew.deployment.settings.limits.refresh_s
    assert owner.do("GET", "/first-steps") == {"has_model": False, "has_platform": False}
