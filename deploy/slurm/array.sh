#!/usr/bin/env bash
# A job array with a task for each member, then a job that assembles them. Needs no open port.
# With a language model the tasks embed the chains instead: see docs/sequence-only.md.
#
#   array.sh MODEL CORPUS... [FLAGS OF psrsm plan]
#
# Run it on a login node. It asks for the memory that the plan needs, prints the id of the last job, and submits only the tasks that have no
# result yet, so running it again resumes. sbatch takes further options from its environment, as in
# SBATCH_PARTITION=long.
set -euo pipefail

model=${1:?usage: array.sh MODEL CORPUS... [FLAGS]}
shift
here=$(dirname "$0")

plan=$(psrsm plan --run-dir "$model.run" --json "$@")
value() { sed -n "s/^ *\"$1\": \"\{0,1\}\([^\"]*[^\",]\).*/\1/p" <<<"$plan"; }
missing=$(value missing)
# A task's estimate leaves out the program itself and the training set that it reads.
memory() { echo "--mem=${SBATCH_MEM_PER_NODE:-$(($(value "$1") / 800000 + $2))M}"; }
after=()
if [[ $missing ]]; then
  array=$(sbatch --parsable "$(memory task_bytes 1500)" --array="$missing" --output="$model.run/task-%a.log" \
    "$here/task.sbatch" "$model.run")
  # Also after a failure: the job then names the missing tasks, instead of waiting for ever.
  after=(--dependency="afterany:${array%%;*}")
fi
sbatch --parsable "$(memory assemble_bytes 3500)" "${after[@]}" "$here/assemble.sbatch" "$model.run" "$model"
