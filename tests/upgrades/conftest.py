import pytest

from tests.upgrades.release import load_library


@pytest.fixture
def old_library(database_url):
    """The test's database, holding the library that the first release wrote."""
    load_library(database_url)
    return database_url
