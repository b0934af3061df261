#!/usr/bin/env bash
# Runs the kernel's and the solver's tests for 64-bit Arm under qemu-user: NEON must equal the scalar path, and
# train the bytes that are pinned on x86. With --model it also trains the example on Arm, which
# takes a build of the whole binary, and compares the model with this machine's.
set -euo pipefail
rust=$PWD/target/ci-tools/rust-arm
target=aarch64-unknown-linux-gnu
[ -d "$rust" ] || micromamba create -q -y -p "$rust" -c conda-forge rust=1.94 "rust-std-$target=1.94"

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
arm() {
  RUSTC=$rust/bin/rustc PSRSM_ISA=neon \
    cargo "$1" --locked --quiet --target "$target" --target-dir target/arm "${@:2}"
}

# cargo succeeds when a filter matches nothing.
arm_tests() {
  local report
  report=$(arm test -p "$1" --lib -- "${@:2}" | tee >(cat >&2))
  grep -q '^test result: ok\. [1-9]' <<<"$report" || {
    echo "no test ran: $*" >&2
    return 1
  }
}

arm_tests psrsm-simd
arm_tests psrsm-svm the_bytes_are_pinned

if [ "${1:-}" = --model ]; then
  out=$(mktemp -d)
  trap 'rm -r "$out"' EXIT
  job=(examples/train.jsonl.gz --members 2)
  target/debug/psrsm train -q "${job[@]}" -o "$out/here.psrsm"
  arm run -- plan -q "${job[@]}" --run-dir "$out/run"
  for task in $(seq 0 11); do arm run -- task -q "$out/run" "$task"; done
  arm run -- assemble -q "$out/run" -o "$out/arm.psrsm"
  cmp "$out/here.psrsm" "$out/arm.psrsm"
  echo "the Arm model equals this machine's"
fi
