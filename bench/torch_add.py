#!/usr/bin/env python3
"""Times PyTorch's add for `host bench --peers`.

Usage: torch_add.py [BYTES]    the size of one array, such as 4096, 64KiB or 1GiB; 256MiB by default

Prints one line of JSON. Exit status: 0 done, 1 failed, 2 wrong usage, 3 no PyTorch or no GPU.
"""

import itertools
import json
import re
import statistics
import sys
import time

# crates/gpu-bench/src/method.rs explains the method and these amounts.
SAMPLES = 21
WARM_UP_MS = 100
BATCH_MIB = 256
MAX_BATCH = 32
SCRATCH_MIB = 64
MAX_FILLS = 256


def leave(status, message):
    print(f"torch_add.py: {message}", file=sys.stderr)
    sys.exit(status)


def parse_size(args):
    match = re.fullmatch(r"([0-9]+)(KiB|MiB|GiB)?", " ".join(args) or "256MiB")
    size = int(match[1]) << {None: 0, "KiB": 10, "MiB": 20, "GiB": 30}[match[2]] if match else 0
    if size == 0 or size % 4:
        leave(2, "usage: torch_add.py [BYTES], a multiple of 4, such as 4096 or 256MiB")
    return size


def measure(torch, size):
    """The time of one add in each sample, in milliseconds."""
    # Several sets of arrays, used in turn, so that no run finds its data in the L2 cache.
    # Versions of PyTorch that do not tell its size get one larger than any GPU's.
    l2 = getattr(torch.cuda.get_device_properties(0), "L2_cache_size", 256 << 20)
    n = size // 4
    stride = -(-n // 64) * 64  # Each array starts at 256 bytes, as from cudaMalloc.
    sets = max(2, -(-4 * l2 // (stride * 4)))
    torch.manual_seed(1)
    a, b = (torch.rand(sets, stride, device="cuda") * 256 for _ in range(2))
    c = torch.full_like(a, float("nan"))
    scratch = torch.empty(SCRATCH_MIB << 18, device="cuda")
    turns = itertools.cycle(range(sets))
    batch = min(max((BATCH_MIB << 20) // size, 1), MAX_BATCH)
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    fills, last = 1, None

    def sample():
        """Fills keep the device busy until a whole batch is queued."""
        nonlocal fills, last
        while True:
            runs = [[x[at, :n] for x in (a, b, c)] for at in itertools.islice(turns, batch + 1)]
            for _ in range(fills):
                scratch.zero_()
            for index, (x, y, out) in enumerate(runs):
                if index == 1:
                    start.record()
                torch.add(x, y, out=out)
            stop.record()
            late = start.query()
            torch.cuda.synchronize()
            if not late or fills == MAX_FILLS:
                last = runs[-1]
                return start.elapsed_time(stop) / batch
            fills *= 2

    sample()  # The first use of a kernel loads it.
    began = time.monotonic()
    while time.monotonic() - began < WARM_UP_MS / 1000:
        sample()
    times = [sample() for _ in range(SAMPLES)]

    x, y, out = last
    if not torch.equal(out.cpu(), x.cpu() + y.cpu()):
        leave(1, "torch.add differs from the sum on the CPU")
    return times


def main():
    size = parse_size(sys.argv[1:])
    try:
        import torch
    except ImportError as error:
        leave(3, f"no PyTorch: {error}")
    if not torch.cuda.is_available():
        leave(3, f"no GPU that PyTorch {torch.__version__} can use")

    ms = measure(torch, size)
    peer = {"name": f"PyTorch {torch.__version__} add", "kind": "kernel", "array_bytes": size}
    times = {"median_ms": statistics.median(ms), "min_ms": min(ms), "max_ms": max(ms)}
    print(json.dumps({**peer, **times}))


if __name__ == "__main__":
    main()
