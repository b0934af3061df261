#!/usr/bin/env bash
# The Python package: built as a wheel, installed, and tested from outside the checkout.
set -euo pipefail
root=$PWD tools=$PWD/target/ci-tools/wheel
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check --requirement tests/python/requirements.txt
cargo clippy --locked --workspace -- --deny warnings
"$tools/bin/maturin" build --quiet --interpreter "$tools/bin/python" --out "$work"
"$tools/bin/pip" install --quiet --disable-pip-version-check --force-reinstall --no-deps "$work"/*.whl
cd "$work"
PATH=$tools/bin:$PATH python -B -m unittest discover --verbose "$root/tests/python"
