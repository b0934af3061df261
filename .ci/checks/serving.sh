#!/usr/bin/env bash
# The server against programs that are not ours: Chromium, grpcurl and Python's gRPC.
set -euo pipefail

tools=$PWD/target/ci-tools
[ -x "$tools/serving/bin/pip" ] || python3 -m venv "$tools/serving"
"$tools/serving/bin/pip" install --quiet --requirement tests/serving/requirements.txt
[ -x "$tools/grpcurl/bin/grpcurl" ] ||
  micromamba create --quiet --yes --prefix "$tools/grpcurl" --channel conda-forge grpcurl

PATH=$tools/grpcurl/bin:$PATH "$tools/serving/bin/python" -B -m unittest discover --verbose tests/serving
