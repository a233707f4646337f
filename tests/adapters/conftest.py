import pytest

from segue import Assistant


@pytest.fixture(scope="session")
def inns(hotels):
    return Assistant.from_passages(hotels[:36], model="fast")
