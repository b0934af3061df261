#!/usr/bin/env bash
# Makes the release files in dist/: a wheel, a source archive for pip, a conda package, the crates,
# and their checksums. It needs Rust, Python 3 and micromamba, and publishes nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/target/release-tools
rm -rf dist
mkdir -p dist/crates

[ -x "$tools/python/bin/pip" ] || python3 -m venv "$tools/python"
"$tools/python/bin/pip" install --quiet --disable-pip-version-check 'maturin[zig]'
[ -x "$tools/conda/bin/rattler-build" ] ||
  micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge rattler-build
PATH=$tools/python/bin:$PATH

# Zig links against glibc 2.17, so that the wheel runs on the old systems that clusters keep.
maturin build --release --zig --compatibility manylinux2014 --out dist
maturin sdist --out dist

wheel=$(realpath dist/*.whl)
PSRSM_WHEEL=$wheel PSRSM_VERSION=$(basename "$wheel" | cut -d - -f 2) "$tools/conda/bin/rattler-build" build \
  --recipe release/conda --channel conda-forge --output-dir "$tools/built"
mv "$tools"/built/linux-*/psrsm-*.conda dist

cargo package --locked --no-verify --workspace --exclude psrsm-python
mv target/package/*.crate dist/crates

(cd dist && sha256sum -- psrsm* crates/* >SHA256SUMS && cat SHA256SUMS)
