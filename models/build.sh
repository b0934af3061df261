#!/usr/bin/env bash
# Trains the built-in models again, to the same bytes. It resumes if it is interrupted.
#   build.sh DATA WORK      (README.md describes DATA; WORK needs 20 GB)
set -euo pipefail
data=${1:?usage: build.sh DATA WORK} work=${2:?usage: build.sh DATA WORK}
here=$(dirname "$0")
mkdir -p "$work"

psrsm train "$data/sequences/train.jsonl.gz" --recipe esm --run-dir "$work/run" -o "$work/base.psrsm"
psrsm share "$work/base.psrsm" -o "$here/base.psrsm"

psrsm train "$data/sequences/train.jsonl.gz" --recipe esm-large --run-dir "$work/run" -o "$work/large.psrsm"
psrsm share "$work/large.psrsm" -o "$here/large.psrsm"

# The class model learns from base's own strings, since predictors differ in how they break segments.
table=$data/classes/25PDB.tsv
awk -F '\t' 'NR > 1 { print ">" $1 "\n" $3 }' "$table" |
  psrsm predict -m "$here/base.psrsm" - --format fasta >"$work/25pdb.states"
awk -F '\t' -v OFS='\t' '
  NR == FNR { class[$1] = $2; next }
  FNR == 1 { print "id", "class", "ss" }
  /^>/ { split(substr($0, 2), title, " "); next }
  { print title[1], class[title[1]], $0 }' "$table" "$work/25pdb.states" >"$work/25pdb.tsv"
psrsm class train "$work/25pdb.tsv" --generations 0 -o "$here/base-class.psrsm"
