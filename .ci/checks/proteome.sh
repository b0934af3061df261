#!/usr/bin/env bash
# Real UniProt proteins, stopped and spread in each way, must give the same bytes.
set -euo pipefail
PSRSM=$PWD/target/debug/psrsm python3 -B benches/proteome.py same --chains 400
