"""Prints the copy bandwidth, and the seconds of cuBLAS's bf16 and PyTorch's int4 product.

The arguments are m, k, and the bytes of weights that calls go through before they repeat. The calls
are replayed from a graph, so that Python's time does not count.
"""

import json
import statistics
import sys
from collections.abc import Callable
from functools import partial

import torch

GROUP = 128
ROUNDS = 9


def seconds(calls: list[Callable[[], object]]) -> float:
    """Returns the median of the mean time of a call."""
    for call in calls:
        call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for call in calls * 4:
            call()
    times: list[float] = []
    for _ in range(ROUNDS):
        start, stop = torch.cuda.Event(True), torch.cuda.Event(True)
        start.record()
        graph.replay()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) / 1e3 / len(calls) / 4)
    return statistics.median(times)


def main() -> None:
    m, k, rotated = map(int, sys.argv[1:])
    torch.set_default_device("cuda")
    source = torch.rand(rotated // 4)
    copy = 2 * rotated / seconds([partial(torch.neg, source, out=torch.empty_like(source))])
    copy = max(copy, 2 * rotated / seconds([partial(torch.empty_like(source).copy_, source)]))

    x = torch.rand(1, k, dtype=torch.bfloat16)
    plain = [torch.rand(m, k, dtype=x.dtype) for _ in range(rotated // (2 * m * k) + 1)]
    cublas = seconds([partial(torch.nn.functional.linear, x, each) for each in plain])

    codes = torch.randint(256, (m, k // 2), dtype=torch.uint8)
    int4 = []
    for tiles in (2, 4, 8):
        calls: list[Callable[[], object]] = []
        for _ in range(rotated // (m * k // 2) + 1):
            packed = torch._convert_weight_to_int4pack(codes, tiles)
            scales = torch.rand(k // GROUP, m, 2, dtype=x.dtype)
            calls.append(partial(torch._weight_int4pack_mm, x, packed, GROUP, scales))
        int4.append(seconds(calls))
    print(json.dumps([copy, cublas, min(int4)]))


main()
