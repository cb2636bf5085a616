from collections.abc import Iterator

import pytest
from core.sim import Sim


@pytest.fixture(params=["steady", "restarting"])
def sim(request: pytest.FixtureRequest) -> Iterator[Sim]:
    """Each scenario is played twice, the second time with a restart before every message."""
    sim = Sim(restarts=lambda: request.param == "restarting")
    yield sim
    for moment, message in sim.history[-50:]:  # pytest shows this only after a failure
        print(moment, message)
