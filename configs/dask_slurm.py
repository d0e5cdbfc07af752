"""Spreads `visual-words` over SLURM jobs. Usage: python configs/dask_slurm.py DATASET OUTPUT [JOBS [CORES]]"""

import sys

from dask_jobqueue import SLURMCluster

import mmsem

if __name__ == "__main__":
    dataset, output, *numbers = sys.argv[1:]
    jobs, cores = map(int, [*numbers, *["8", "4"][len(numbers) :]])
    # Dask's scheduler runs whatever it is sent, so it should listen only on the cluster's own network.
    with SLURMCluster(cores=cores, processes=1, memory=f"{2 * cores}GB", walltime="01:00:00") as cluster:
        cluster.scale(jobs=jobs)
        mmsem.visual_words(dataset, output, scheduler=cluster.scheduler_address)
