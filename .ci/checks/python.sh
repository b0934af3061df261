#!/usr/bin/env bash
# ruff on all Python, and mypy on all but the tests.
set -euo pipefail
tools=target/ci-tools/python
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 numpy==2.4.6

"$tools/bin/ruff" check .
"$tools/bin/ruff" format --check .
git ls-files -z '*.py' '*.pyi' ':!tests/' | xargs -0 "$tools/bin/mypy"
