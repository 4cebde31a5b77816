"""The survey must keep up with the catalogue."""

import numpy as np
import pytest
import stridewise as sw
from survey import calls_for
from survey_cases import LARGE, cases_of

WITHOUT_PEER = {
    "masked_select_into",
    "nonzero_into",
    "rms",
    "unique_consecutive_into",
    "unique_dim",
    "unique_into",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("op", sw.list_ops())
def test_every_op_has_a_case_on_which_a_peer_agrees(op):
    cases = (case for case in cases_of(op) if case.shape != LARGE)
    usual = (case for case in cases if case.dtype in ("int64", "float32", "complex64"))
    needed = 1 if op in WITHOUT_PEER else 2
    with np.errstate(all="ignore"):
        assert any(len(calls_for(case)) >= needed for case in usual)
