#!/bin/bash
# A coordinator. Requeued or submitted again, it carries on from STATE, and workers find it on its new node.
# Jobs of one name run one at a time, so two never share a store, even where file locks do not reach across nodes.
#
# Usage: sbatch coordinator.sbatch STATE
#
#SBATCH --job-name=swarmsift-coordinator
#SBATCH --dependency=singleton
#SBATCH --cpus-per-task=2
#SBATCH --time=24:00:00
#SBATCH --export=ALL
#SBATCH --requeue
#SBATCH --output=%x-%j.log
#SBATCH --open-mode=append
set -euo pipefail

# A site's SBATCH_EXPORT=NONE overrides the line above, and the job then has a fresh login's PATH.
PATH=$PATH:~/bin
if ! command -v swarmsift >/dev/null; then
  echo "error: swarmsift is neither in this job's PATH nor in ~/bin; submit it with: sbatch --export=ALL" >&2
  exit 1
fi

state=${1:?usage: sbatch coordinator.sbatch STATE}

# Any free port, since the node may be shared; the access file tells which.
# With exec, Slurm's SIGTERM reaches swarmsift and gives it time to save.
exec swarmsift coordinator --state "$state" --listen "${SWARMSIFT_LISTEN:-0.0.0.0:0}"
