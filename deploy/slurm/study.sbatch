#!/bin/bash
# A whole study in one allocation: a coordinator on the first node and a worker on each. It ends when the study does.
# Requeued or submitted again, it carries on from the folder OUT.state.
# Jobs of one name run one at a time, so two never share a store, even where file locks do not reach across nodes.
#
# Usage: sbatch [--nodes=N] [--cpus-per-task=N] study.sbatch STUDY OUT [--python-from STUDY]
#
#SBATCH --job-name=swarmsift-study
#SBATCH --dependency=singleton
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
#SBATCH --export=ALL
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --output=%x-%j.log
#SBATCH --open-mode=append
set -euo pipefail

# A site's SBATCH_EXPORT=NONE overrides the line above, and the job then has a fresh login's PATH.
PATH=$PATH:~/bin
if ! command -v swarmsift >/dev/null; then
  echo "error: swarmsift is neither in this job's PATH nor in ~/bin; submit it with: sbatch --export=ALL" >&2
  exit 1
fi

usage="usage: sbatch study.sbatch STUDY OUT"
study=${1:?$usage}
out=${2:?$usage}
state=${out%/}.state
export SWARMSIFT_ACCESS=$state/access.json
unset SWARMSIFT_CONNECT SWARMSIFT_EXIT_WHEN_IDLE

# Slurm ends the job with this shell, so the shell must outlast its children while they save.
stop_children() {
  jobs -p | xargs --no-run-if-empty kill 2>/dev/null || true
  wait
}
trap stop_children EXIT
trap 'exit 143' TERM

is_running() {
  kill -0 "$1" 2>/dev/null
}

swarmsift coordinator --state "$state" --listen "${SWARMSIFT_LISTEN:-0.0.0.0:0}" &
coordinator=$!
swarmsift health --wait 2m >/dev/null

# The first three options keep one lost worker from ending the others. Some versions of srun do not inherit the CPUs,
# and all inherit an --export=NONE, which would hide PATH from the workers.
srun --no-kill --kill-on-bad-exit=0 --wait=0 --cpus-per-task="$SLURM_CPUS_PER_TASK" --export=ALL \
  swarmsift worker --access "$state/worker.json" "${@:3}" &
workers=$!

swarmsift submit "$study" --wait --out "$out" &
client=$!

while is_running "$client"; do
  if ! is_running "$coordinator" || ! is_running "$workers"; then
    echo "error: the coordinator or every worker has stopped; submit this job again to carry on" >&2
    exit 1
  fi
  sleep 1
done
wait "$client"
