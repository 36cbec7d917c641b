"""Rank 1 is a child of its pod's command, and is killed while a worker that it has forked lives on."""

import os
import signal
import sys

import commjob

if os.environ["RANK"] == "0":
    commjob.world().barrier()
    try:
        commjob.world().barrier()
    except commjob.Error as error:
        print(error.reason.name, error)
    with commjob.session().communicator(commjob.Group([0, 1]), "end") as end:
        end.barrier()
    sys.exit()

reader, writer = os.pipe()
if (rank := os.fork()) == 0:
    commjob.world().barrier()
    if os.fork() == 0:
        os.close(writer)
        os.read(reader, 1)
        os._exit(0)
    os.kill(os.getpid(), signal.SIGKILL)
os.waitpid(rank, 0)
commjob.session().communicator(commjob.Group([0, 1]), "end").barrier()
