import os
import sys

import pytest
from hypothesis import HealthCheck, settings

COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=50, derandomize=True, **COMMON)
settings.register_profile("thorough", max_examples=3000, **COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="module", autouse=True)
def kernels_keep_to_their_annotations():
    """`lcc warm` compiles what the annotations say, so a call with other types would still have to compile."""
    yield
    from logicover.runtime import jit, warming

    for kernel in warming.kernels_in(*(sys.modules[name] for name in jit._compiled_modules if "logicover." in name)):
        if kernel.signatures:
            assert set(kernel.compiled.signatures) <= set(kernel.signatures), kernel.function
