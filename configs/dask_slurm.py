"""Spreads `visual-words` over SLURM jobs."""

import argparse

from dask_jobqueue import SLURMCluster

import mmsem

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("output")
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--cores", type=int, default=4)
    parser.add_argument("--interface", required=True, help="the cluster's own network, such as ib0")
    given = parser.parse_args()
    with SLURMCluster(
        cores=given.cores,
        processes=1,
        memory=f"{2 * given.cores}GB",
        walltime="01:00:00",
        # Workers hand over their tasks and leave before SLURM ends them, and not all at once.
        worker_extra_args=["--lifetime", "55m", "--lifetime-stagger", "4m"],
        interface=given.interface,
        scheduler_options={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        # Unlike `scale`, `adapt` submits a new job for each worker that has left.
        cluster.adapt(minimum_jobs=given.workers, maximum_jobs=given.workers)
        mmsem.visual_words(given.dataset, given.output, scheduler=cluster.scheduler_address)
