"""Runs a cxo kernel between two PyTorch operations, with no copy and no wait on a GPU."""

import ctypes
import importlib
import sys
from pathlib import Path
from typing import Any

torch: Any = importlib.import_module("torch")

library = ctypes.CDLL(str(Path(__file__).parent / "target/release/liberode.so"))
library.erode.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 3, ctypes.c_size_t]
library.erode.restype = ctypes.c_char_p


def erode(signal: Any) -> Any:
    if signal.dtype != torch.float32 or signal.dim() != 1:
        raise TypeError("erode takes a vector of float32")
    signal = signal.contiguous()
    result = torch.empty_like(signal)
    gpu = signal.device.index if signal.is_cuda else -1
    stream = torch.cuda.current_stream(gpu).cuda_stream if signal.is_cuda else None
    if problem := library.erode(gpu, stream, signal.data_ptr(), result.data_ptr(), len(signal)):
        raise RuntimeError(problem.decode())
    return result


def main() -> int:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    signal = torch.randn(1_000_003, device=device)
    wanted = -torch.nn.functional.max_pool1d(-signal[None], 3, stride=1, padding=1)[0]
    correct = torch.equal(erode(signal), wanted)
    print(f"pytorch: {len(signal)} elements on {device} {'correct' if correct else 'WRONG'}")
    return 0 if correct else 1


if __name__ == "__main__":
    sys.exit(main())
