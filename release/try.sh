#!/usr/bin/env bash
# Installs psrsm in one way, and runs the main job and a built-in prediction outside the checkout.
#   try.sh wheel | conda | pip-git | cargo-git | crates      (after build.sh, for those that use dist/)
# The last three compile. Flags after the way go to `pip install` or `cargo install`.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..") way=${1:?usage: try.sh WAY [FLAGS]}
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

case $way in
wheel) python3 -m venv env && env/bin/pip install --quiet "$@" "$root"/dist/*.whl ;;
pip-git) python3 -m venv env && env/bin/pip install --quiet "$@" "git+file://$root" ;;
conda)
  micromamba create --quiet --yes --prefix "$work/env" --channel conda-forge python numpy
  micromamba install --quiet --yes --prefix "$work/env" "$root"/dist/*.conda
  ;;
cargo-git) cargo install --quiet --locked --root env "$@" --git "file://$root" psrsm ;;
crates)
  # The packaged crates stand in for a registry's.
  for crate in "$root"/dist/crates/*.crate; do
    tar --extract --file "$crate"
    folder=$(basename "$crate" .crate)
    [[ $folder == psrsm-[0-9]* ]] || set -- "$@" --config "patch.crates-io.${folder%-*}.path='$work/$folder'"
  done
  cargo install --quiet --root env "$@" --path psrsm-[0-9]*/
  ;;
*) echo "no such way: $way" >&2 && exit 2 ;;
esac

cp "$root"/examples/{train.jsonl.gz,test.fasta} .
# No Rust from here on.
PATH=$work/env/bin:/usr/bin:/bin
psrsm train train.jsonl.gz -o model.psrsm
psrsm predict test.fasta --format summary | tee summary.tsv
[[ $(wc -l <summary.tsv) == 7 ]]
[[ ! -e env/bin/python ]] || python -c 'import psrsm; print(psrsm.predict(["MQIFVKTLTGKTITLEVEPSD"])[0])'
sha256sum model.psrsm summary.tsv
