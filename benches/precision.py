"""Scores an 8-bit model on the same chains with its encoder at 8 and at 16 bits.

Nothing else differs, so the difference is not blurred by a second training.
"""

import argparse
import json
import tempfile
from pathlib import Path

from blake3 import blake3
from harness import header, psrsm_json, row


def at_16_bits(model: bytes) -> bytes:
    """The layout is that of docs/model-file.md."""
    start = len(model) - 40 - int.from_bytes(model[-40:-32], "little")
    manifest = json.loads(model[start:-40])
    for target in [manifest, *manifest.get("targets", [])]:
        del target["outline"]["recipe"]["channels"]["precision"]
    del manifest["projection"]["vectors"]["precision"]
    text = json.dumps(manifest).encode()
    content = model[:start] + text + len(text).to_bytes(8, "little")
    return content + bytes(blake3(content).digest())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    args = parser.parse_args()
    header("Bits", "Residues", "Q3", "Q8")
    with tempfile.TemporaryDirectory() as folder:
        wide = Path(folder, "model.psrsm")
        wide.write_bytes(at_16_bits(args.model.read_bytes()))
        for bits, model in [(8, args.model), (16, wide)]:
            scores = psrsm_json("evaluate", "-m", model, args.corpus, "--no-homologues")
            q8 = "" if scores["q8"] is None else f"{scores['q8']:.2f}"
            row(bits, scores["residues"], f"{scores['q3']:.2f}", q8)


if __name__ == "__main__":
    main()
