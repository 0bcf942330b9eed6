"""Times PyTorch's training step for bench-train.

Its arguments are the fields of a Shape, then the positions, eager or compiled, float32 or bfloat16,
and the threads. After warming up it prints its version, then answers each line of standard input
with the seconds that one more step took.
"""

import sys
import time

import torch
from toy_torch import Model, Shape, Trainer


def main() -> None:
    *sizes, rotary, positions, mode, precision, threads = sys.argv[1:]
    language, layers, heads, context, batch, vocabulary = map(int, sizes)
    shape = Shape(bool(language), layers, heads, context, batch, vocabulary, float(rotary))
    torch.set_num_threads(int(threads))
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    trainer = Trainer(Model(shape, positions), mode == "compiled", precision == "bfloat16")

    def timed_step() -> float:
        tokens = torch.randint(vocabulary, (batch, shape.sequence))
        start = time.perf_counter()
        trainer.step(tokens)
        return time.perf_counter() - start

    for _ in range(3):
        timed_step()
    print(f"PyTorch {torch.__version__}", flush=True)
    for _ in sys.stdin:
        print(timed_step(), flush=True)


if __name__ == "__main__":
    main()
