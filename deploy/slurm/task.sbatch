#!/usr/bin/env bash
# Submitted by array.sh, which sets the memory and prints the time that the largest task needs.
#
#SBATCH --job-name=psrsm-task
#SBATCH --cpus-per-task=1
#SBATCH --time=4:00:00
#SBATCH --requeue
exec psrsm task "$1" "$SLURM_ARRAY_TASK_ID"
