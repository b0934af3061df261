#!/usr/bin/env bash
# Submitted by array.sh, which sets the memory. Only a second stage or a language model takes more than seconds.
#
#SBATCH --job-name=psrsm-assemble
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
#SBATCH --requeue
exec psrsm assemble "$1" --output "$2"
