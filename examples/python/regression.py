"""Fits a linear model with NumPy, to samples that are spread over the ranks.

commjob run --pods 2 --ranks-per-pod 2 -- python examples/python/regression.py
"""

import numpy as np

import commjob


def main() -> None:
    cluster = commjob.cluster()
    world = commjob.world()
    random = np.random.default_rng(cluster.rank)
    samples = random.normal(size=(10_000, 3))
    targets = samples @ [2.0, -1.0, 0.5] + random.normal(scale=0.01, size=len(samples))

    # Any array works. One from commjob.empty is in shared memory, and is never copied.
    moments = samples.T @ targets
    gram = commjob.empty((3, 3), "float64")
    request = world.start.allreduce(moments)
    world.allreduce(np.matmul(samples.T, samples, out=gram))
    request.wait()

    weights = np.linalg.solve(gram, moments).round(2).tolist()
    print(f"rank {cluster.rank} of {cluster.size} on {cluster.pod.node}: the weights are {weights}")


if __name__ == "__main__":
    main()
