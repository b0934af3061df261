#!/usr/bin/env bash
# How this folder was made, from the examples, by the first release. Never run it with a later one.
#   make.sh PSRSM EXAMPLES TINY     (TINY: the folder that tests/cli/sequence_only/checkpoint.rs writes, seed 1)
set -euo pipefail
psrsm=$1 examples=$2 tiny=$3
cd "$(dirname "$0")"

zcat "$examples/train.jsonl.gz" | jq -c 'select(.seq | length < 110)' | sed -n 1,12p |
  "$psrsm" corpus filter - -o corpus.jsonl.gz
# Over 64 chains, so that a job array embeds them in two tasks.
zcat "$examples/train.jsonl.gz" | jq -c '{id, seq: .seq[:24], ss: .ss[:24]}' | sed -n 1,70p >short.jsonl

"$psrsm" train corpus.jsonl.gz --bins 80 -t 3 -o paper.model
"$psrsm" train corpus.jsonl.gz --recipe second-stage.toml -o second-stage.model
"$psrsm" train corpus.jsonl.gz --recipe esm-8m.toml -o esm-8m.model
"$psrsm" class train "$examples/classes.tsv" --generations 2 -o class.model
for model in paper second-stage esm-8m; do
  "$psrsm" predict -m $model.model --class-model class.model "$examples/1UBI_A.pssm" -f json -o $model.json
done
"$psrsm" plan corpus.jsonl.gz --bins 80 -t 3 --run-dir paper-run
for task in 0 2 5; do "$psrsm" task paper-run $task; done

export PSRSM_WEIGHTS=$tiny
"$psrsm" train short.jsonl --recipe esm-tiny.toml -o esm-tiny.model
"$psrsm" predict -m esm-tiny.model --class-model class.model "$examples/1UBI_A.pssm" -f json -o esm-tiny.json
"$psrsm" plan short.jsonl --recipe esm-tiny.toml --run-dir esm-tiny-run
"$psrsm" task esm-tiny-run 0
rm -r ./*.model.run
