import pytest

from tests.fakes.feishu import FakeFeishu


@pytest.fixture
def feishu(crew):
    with FakeFeishu(crew.clock) as fake:
        crew.configure(feishu=fake.config)
        yield fake
