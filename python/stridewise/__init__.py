"""PyTorch's type promotion and elementwise ops, over its own tensors and any DLPack object."""

from stridewise._core import *  # noqa: F403
from stridewise._core import __version__ as __version__
from stridewise._errors import *  # noqa: F403
from stridewise._fusion import Fused as Fused
from stridewise._fusion import fuse as fuse
from stridewise._pickling import _rebuild_tensor as _rebuild_tensor
from stridewise._streams import stream as stream
