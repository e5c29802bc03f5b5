#!/bin/bash
# An array of workers. Each takes a thread for each of its CPUs, waits for the coordinator, and exits when idle.
#
# Usage: sbatch [--array=1-N] [--cpus-per-task=N] workers.sbatch STATE [--python-from STUDY]
#
#SBATCH --job-name=swarmsift-worker
#SBATCH --array=1-4
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
# Behind your coordinator in the queue, so that waiting workers do not keep a requeued one from starting.
#SBATCH --nice=100
#SBATCH --export=ALL
#SBATCH --requeue
#SBATCH --output=%x-%A-%a.log
#SBATCH --open-mode=append
set -euo pipefail

# A site's SBATCH_EXPORT=NONE overrides the line above, and the job then has a fresh login's PATH.
PATH=$PATH:~/bin
if ! command -v swarmsift >/dev/null; then
  echo "error: swarmsift is neither in this job's PATH nor in ~/bin; submit it with: sbatch --export=ALL" >&2
  exit 1
fi

state=${1:?usage: sbatch workers.sbatch STATE}

# Time without a coordinator counts as idle, so the default outlasts the minutes for which Slurm holds a requeued job.
# With exec, Slurm's SIGTERM reaches swarmsift and gives it time to hand back its jobs.
exec swarmsift worker --access "$state/worker.json" --exit-when-idle "${SWARMSIFT_EXIT_WHEN_IDLE:-10m}" "${@:2}"
