"""Setting up a CPU or a GPU for one fit."""

import ctypes
import functools
import gc
import platform
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from voxtune.method import Context

_STEPS_BEFORE_RECORDING = 2
_USABLE = 0.85  # of a trial's share of the card; its CUDA context takes memory that torch does not count
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4  # from glibc's malloc.h
# glibc no longer adjusts its thresholds once one was set. These are the values that it would rise to.
_AFTER_A_FIT = {_M_MMAP_MAX: 2**16, _M_MMAP_THRESHOLD: 2**25, _M_TRIM_THRESHOLD: 2**26}


@contextmanager
def seeded(context: Context) -> Iterator[str]:
    """Give the device, and make what follows depend on the seed and on nothing the worker did before."""
    torch.set_num_threads(context.threads)
    # Ray hands out any card that it finds, also beside a CPU-only build of torch.
    on_gpu = context.gpus > 0 and torch.cuda.is_available()
    with _share_of_card(context.gpus) if on_gpu else _memory_kept(), torch.random.fork_rng([0] if on_gpu else []):
        torch.manual_seed(context.seed)
        torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = True, False
        yield "cuda" if on_gpu else "cpu"


def mixed_precision(device: str) -> AbstractContextManager[object]:
    """bfloat16 on a card that has it. A recorded step cannot use autocast's cache."""
    enabled = device != "cpu" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device, torch.bfloat16, enabled=enabled, cache_enabled=False)


class Replayed:
    """Runs a step on a GPU, and soon its CUDA graph instead: launching its kernels takes longer than they do."""

    def __init__(self, step: Callable[[], None]) -> None:
        self._step, self._calls = step, 0
        self._stream, self._graph = _side_stream(), torch.cuda.CUDAGraph()

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= _STEPS_BEFORE_RECORDING:  # these choose kernels and create the optimisers' state
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step()
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._calls == _STEPS_BEFORE_RECORDING + 1:
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step()
        self._graph.replay()


@functools.cache
def _side_stream() -> torch.cuda.Stream:
    """One for all fits, since cuBLAS keeps a workspace for every stream that it has met."""
    return torch.cuda.Stream()  # type: ignore[no-untyped-call]


@contextmanager
def _share_of_card(share: float) -> Iterator[None]:
    """Hold the fit to its share of the memory, so that a trial that is too large fails and its neighbours do not."""
    gc.collect()  # the traceback of a failed or pruned fit may still hold its tensors
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(_USABLE * min(1.0, share))
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise torch.OutOfMemoryError(
            f"the fit needs more than its {share:g} of the GPU's memory; raise `gpus`, or lower `batch_size` or `width`"
        ) from error


@contextmanager
def _memory_kept() -> Iterator[None]:
    """glibc gives a freed activation back to the kernel, and faulting it in again is up to half of a step."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        for setting, value in _AFTER_A_FIT.items():
            libc.mallopt(setting, value)
        libc.malloc_trim(0)
