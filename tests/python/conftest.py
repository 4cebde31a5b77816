import pytest
import stridewise as sw
import torch

pytest.register_assert_rewrite("differences")
torch.set_num_threads(1)


@pytest.fixture(params=sw.simd_targets())
def simd_target(request):
    before = sw.simd_target()
    sw.set_simd_target(request.param)
    yield
    sw.set_simd_target(before)
