#!/usr/bin/env bash
# One job that predicts: a coordinator on its first node, and a worker in each of its tasks.
#
#   sbatch [SBATCH OPTIONS] predict.sbatch OUTPUT INPUT... [FLAGS OF psrsm predict]
#
# If the job is cancelled, preempted or runs out of time, submit it again: it resumes.
#
#SBATCH --job-name=psrsm-predict
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --no-kill
set -euo pipefail

output=${1:?usage: sbatch predict.sbatch OUTPUT INPUT... [FLAGS]}
shift

psrsm predict --output "$output" --run-dir "$output.run" --workers 0 --listen 0.0.0.0 "$@" &
coordinator=$!

# The loss of one worker must not end the others. The loss of all must end the job.
{
  srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --no-kill --kill-on-bad-exit=0 --wait=0 \
    psrsm worker --join "$output.run/access.json" || kill "$coordinator" 2>/dev/null
} &

wait "$coordinator"
