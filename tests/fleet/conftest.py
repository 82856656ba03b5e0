import pytest

pytest.register_assert_rewrite("clients", "engines", "machines", "sshd", "teams")

import family  # noqa: E402
from engines import Engine  # noqa: E402
from teams import Team  # noqa: E402


@pytest.fixture(autouse=True)
def no_process_is_left():
    family.adopt_orphans()
    yield
    family.end_all()


@pytest.fixture
def engine(tmp_path):
    return Engine(tmp_path / "engine")


@pytest.fixture
def team(tmp_path):
    """Three machines that know nothing of each other yet."""
    team = Team(tmp_path)
    yield team
    team.close()


@pytest.fixture
def fleet(team, engine):
    return team.join(engine)


@pytest.fixture(params=["engine", "ssh"])
def either(request, team):
    """The three machines, once by each route."""
    return team.over_ssh() if request.param == "ssh" else request.getfixturevalue("fleet")
