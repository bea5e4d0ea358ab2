"""Times PyTorch on rows of normal numbers: top_k.py ROWS,WIDTH,K..

For each shape it prints the median seconds of `topk`, or of `max` with its indices where K is 1.
"""

import statistics
import sys

import torch

RUNS = 10

for shape in sys.argv[1:]:
    rows, width, k = map(int, shape.split(","))
    x = torch.randn(rows, width, device="cuda")

    def run():
        return torch.max(x, dim=1) if k == 1 else torch.topk(x, k, dim=1)

    def time():
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        run()
        start.record()
        for _ in range(RUNS):
            run()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1e3 / RUNS

    print(statistics.median(time() for _ in range(11)))
