import pytest

import neuronet


@pytest.fixture(scope="session")
def case():
    return neuronet.mosaic(size=192, seed=0)


@pytest.fixture(scope="session")
def default_result(case):
    return neuronet.segment(case.image, case.train, seed=0)
