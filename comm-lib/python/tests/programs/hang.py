"""An ordinary Gloo job in which rank 2 goes wrong. Each line of the file that the argument names picks the next fault.

A fault lasts until the file has a further line, so one job can show them all.
"""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist

CULPRIT = 2
FAULTS = Path(sys.argv[1])
IS_CULPRIT = os.environ["RANK"] == str(CULPRIT)


def fault(number):
    while len(FAULTS.read_text().split()) <= number:
        time.sleep(0.05)  # waits here
    return FAULTS.read_text().split()[number]


class Slow(torch.utils.data.Dataset):
    def __init__(self, number):
        self.number = number

    def __len__(self):
        return 1

    def __getitem__(self, index):
        while IS_CULPRIT and len(FAULTS.read_text().split()) <= self.number + 1:
            time.sleep(0.05)  # loads here
        return index


def hold_the_gil(number):
    # A function of PyDLL runs with the GIL held.
    wait = f"until [ $(wc -w <'{FAULTS}') -gt {number + 1} ]; do sleep 0.05; done"
    ctypes.PyDLL(None).system(wait.encode())  # holds here


def train(number, name, pair):
    gradient = torch.ones(256)
    for _ in range(3):
        dist.all_reduce(gradient)
    print(f"rank {dist.get_rank()}, process {os.getpid()}: {name} begins")
    if name == "loader":
        next(iter(torch.utils.data.DataLoader(Slow(number))))
    elif name == "gil" and IS_CULPRIT:
        hold_the_gil(number)
    elif name == "stop" and IS_CULPRIT:
        os.kill(os.getpid(), signal.SIGSTOP)
    elif name == "subgroup" and dist.get_rank() in (1, CULPRIT):
        fault(number + IS_CULPRIT)
        dist.broadcast(gradient, 1, group=pair)
    elif name == "pause":
        fault(number + 1)
    elif name == "slow":
        for _ in range(100):
            time.sleep(0.12 if IS_CULPRIT else 0.1)
            dist.all_reduce(gradient)
        print("slow steps ended")
        fault(number + 1)
    elif name == "skip" and IS_CULPRIT:
        dist.barrier()  # skips here
    elif name == "raise" and IS_CULPRIT:
        raise ValueError("out of data")  # raises here
    dist.all_reduce(gradient)


if fault(0) == "init" and IS_CULPRIT:
    fault(1)
dist.init_process_group("gloo")
PAIR = dist.new_group([1, CULPRIT], group_desc="tensor_parallel")
for step in range(100):
    if fault(step) == "end":
        break
    train(step, fault(step), PAIR)
dist.destroy_process_group()
