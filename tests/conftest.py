import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def missing(reason):
    """Skip for a user; fail in CI, where nothing may be absent."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real and certified data sets, which the repository does not ship."""
    folder = os.environ.get("DRYMODEL_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        missing("DRYMODEL_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Find an outside program by name, such as octave."""
    from shutil import which

    return lambda name: which(name) or missing(f"{name} is not installed")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be limited)

    with threadpool_limits(1):
        yield
