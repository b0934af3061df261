"""Makes classes.tsv from a corpus: gzip -dc train.jsonl.gz | python3 label_classes.py

The classes come from a rule of thumb on each chain's own DSSP string, not from SCOP.
"""

import itertools
import json
import sys

STATES = {**dict.fromkeys("HGI", "H"), **dict.fromkeys("EB", "E"), "?": "?"}


def rule(states: str) -> str:
    if states.count("E") <= 0.1 * len(states):
        return "all-alpha"
    if states.count("H") <= 0.15 * len(states):
        return "all-beta"
    runs = itertools.groupby(states)
    segments = [state for state, run in runs if state != "C" and len(list(run)) > 2]
    changes = sum(first != second for first, second in itertools.pairwise(segments))
    return "alpha/beta" if 2 * changes >= len(segments) else "alpha+beta"


print("id\tclass\tss")
for chain in map(json.loads, sys.stdin):
    states = "".join(STATES.get(letter, "C") for letter in chain["ss"]).replace("?", "")
    print(chain["id"], rule(states), states, sep="\t")
