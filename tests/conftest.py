from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

PUBLIC_TABLES = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_tables():
    if not PUBLIC_TABLES.is_dir():
        pytest.skip("the public tables are not beside the checkout, in ../shared/data")
    return PUBLIC_TABLES
