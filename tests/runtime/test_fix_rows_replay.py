import pytest
from runtime_support import FIX_ROWS, fixed_copy

from determinism_runtime.testing import assert_deterministic


@pytest.mark.parametrize("row", FIX_ROWS, ids=lambda row: row.stem)
def test_rewriting_makes_the_row_replay(row, tmp_path):
    assert_deterministic(fixed_copy(row, tmp_path))
