"""Times PyTorch's training step for bench-train.

Usage: train_peer.py POSITIONS eager|compiled THREADS. After warming up it prints its version,
then answers each line of standard input with the seconds that one more step took.
"""

import sys
import time

import torch
from toy_torch import LENGTH, SYMBOLS, Model, Trainer


def main() -> None:
    positions, mode, threads = sys.argv[1:]
    torch.set_num_threads(int(threads))
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    trainer = Trainer(Model(positions), compiled=mode == "compiled")

    def timed_step() -> float:
        tokens = torch.randint(SYMBOLS, (64, LENGTH))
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
