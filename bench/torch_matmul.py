#!/usr/bin/env python3
"""Times cuBLAS, through PyTorch, for `gallery matmul --time --peers`.

It multiplies two 4096x4096 matrices, of f32 without TF32 and of f16 with f32 sums, and prints a line of
JSON for each.
Exit status: 0 done, 1 failed, 3 no PyTorch or no GPU.
"""

import json
import sys

SIDE = 4096
SAMPLES = 21


def leave(status, message):
    print(f"torch_matmul.py: {message}", file=sys.stderr)
    sys.exit(status)


def measure(torch, dtype):
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.manual_seed(1)
    a, b = ((torch.rand(SIDE, SIDE, device="cuda") * 2 - 1).to(dtype) for _ in range(2))
    c = torch.empty_like(a)
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def sample():
        """An untimed run goes first, so that the device never waits for the host."""
        torch.mm(a, b, out=c)
        start.record()
        torch.mm(a, b, out=c)
        stop.record()
        torch.cuda.synchronize()
        return start.elapsed_time(stop)

    times = [sample() for _ in range(SAMPLES)]
    expected = a[:8].cpu().float() @ b.cpu().float()
    if not torch.allclose(c[:8].cpu().float(), expected, rtol=1e-2, atol=1e-2):
        leave(1, "torch.mm differs from the product on the CPU")
    return times


def main():
    try:
        import torch
    except ImportError as error:
        leave(3, f"no PyTorch: {error}")
    if not torch.cuda.is_available():
        leave(3, f"no GPU that PyTorch {torch.__version__} can use")
    for name, dtype, size in [("f32_product", torch.float32, 4), ("f16_product", torch.float16, 2)]:
        ms = sorted(measure(torch, dtype))
        peer = {"name": name, "kind": "kernel", "array_bytes": size * SIDE * SIDE}
        times = {"median_ms": ms[SAMPLES // 2], "min_ms": ms[0], "max_ms": ms[-1]}
        print(json.dumps({**peer, **times}))


if __name__ == "__main__":
    main()
