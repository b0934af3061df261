#!/usr/bin/env bash
# The real ESM-2 (8M): downloaded by psrsm, trained on, and compared with transformers at
# both precisions.
set -euo pipefail

model=facebook/esm2_t6_8M_UR50D
tools=target/ci-tools/esm
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HF_HOME=$work/huggingface PSRSM_CACHE=$work/cache

cat >"$work/recipe.toml" <<END
base = "esm"
[channels]
model = "$model"
layers = [4, 6]
END
target/debug/psrsm train examples/train.jsonl.gz --recipe "$work/recipe.toml" -o "$work/model"
target/debug/psrsm evaluate -m "$work/model" examples/test.jsonl.gz --no-homologues --json |
  python3 -c 'import json, sys; q3 = json.load(sys.stdin)["q3"]; print("Q3", q3); sys.exit(q3 < 65)'
target/debug/psrsm class train examples/classes.tsv --generations 0 -o "$work/class" >/dev/null
target/debug/psrsm class predict -m "$work/class" --ss-model "$work/model" examples/test.fasta |
  grep '^4CUP_A.all-alpha$'

[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check --no-compile torch==2.16.0 transformers==5.27.1
cargo build --locked --workspace --example embed
"$tools/bin/python" benches/esm.py examples/test.jsonl.gz --model "$model" --odd \
  --program target/debug/examples/embed

# The same model's vectors from transformers, as a user brings them.
"$tools/bin/python" examples/embed.py "$model" "$work/vectors" examples/{train,test}.jsonl.gz
target/debug/psrsm train examples/train.jsonl.gz --embeddings "$work/vectors" -o "$work/given"
target/debug/psrsm evaluate -m "$work/given" --embeddings "$work/vectors" examples/test.jsonl.gz --no-homologues --json |
  python3 -c 'import json, sys; q3 = json.load(sys.stdin)["q3"]; print("Q3", q3); sys.exit(q3 < 65)'

# As that release of transformers saves it, with and without the masked-token head.
embed() { target/debug/examples/embed "$1" 16 <<<MQIFVKTLTGK; }
embed "$HF_HOME"/hub/models--*/snapshots/* >"$work/published"
"$tools/bin/python" - "$model" "$work" <<'END'
import sys, transformers
for kind in ("EsmModel", "EsmForMaskedLM"):
    getattr(transformers, kind).from_pretrained(sys.argv[1]).save_pretrained(f"{sys.argv[2]}/{kind}")
END
for kind in EsmModel EsmForMaskedLM; do embed "$work/$kind" | cmp - "$work/published"; done
