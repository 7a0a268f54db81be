#!/usr/bin/env python3
"""Times PyTorch's add for `host bench --peers`, by the method of peers.cu.

Usage: torch_add.py [BYTES]    the size of one array, such as 4096, 64KiB or 1GiB; 256MiB by default

Prints one line of JSON. Exit status: 0 done, 1 failed, 2 wrong usage, 3 no PyTorch or no GPU.
"""

import json
import re
import statistics
import sys

WARM_UPS, SAMPLES = 5, 31
RUNS = WARM_UPS + SAMPLES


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
    """The time of each run after the warm-up, in milliseconds."""
    # Several sets of arrays, used in turn, so that no run finds its data in the L2 cache.
    # Versions of PyTorch that do not tell its size get one larger than any GPU's.
    l2 = getattr(torch.cuda.get_device_properties(0), "L2_cache_size", 256 << 20)
    n = size // 4
    stride = -(-n // 64) * 64  # Each array starts at 256 bytes, as from cudaMalloc.
    sets = max(2, -(-2 * l2 // (stride * 4)))
    torch.manual_seed(1)
    a, b = (torch.rand(sets, stride, device="cuda") * 2 - 1 for _ in range(2))
    c = torch.empty_like(a)
    arrays = [[x[run % sets, :n] for x in (a, b, c)] for run in range(RUNS)]
    events = [torch.cuda.Event(enable_timing=True) for _ in range(RUNS + 1)]
    for event in events:
        event.record()  # PyTorch makes an event at its first use.

    c.fill_(float("nan"))  # This also pushes the inputs out of the cache.
    for event, (x, y, out) in zip(events, arrays):
        event.record()
        torch.add(x, y, out=out)
    events[-1].record()
    torch.cuda.synchronize()

    for x, y, out in arrays[:sets]:
        if not torch.equal(out.cpu(), x.cpu() + y.cpu()):
            leave(1, "torch.add differs from the sum on the CPU")
    return [events[run].elapsed_time(events[run + 1]) for run in range(WARM_UPS, RUNS)]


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
