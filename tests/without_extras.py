"""A plugin for `make portability`, which installs no extra. A test that turns out to need one is skipped."""

import pytest

from trickgym.envs.support.errors import MissingExtra


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except (MissingExtra, ImportError) as error:
        if isinstance(error, MissingExtra) or "'torch'" in str(error):
            pytest.skip(str(error))
        raise
