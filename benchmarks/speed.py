"""Every speed and memory benchmark, as Markdown tables. Rivals take turns within the one run.

python benchmarks/speed.py [--quick] [SECTION]...
"""

import argparse
import tempfile
import warnings

import auto_speed
import evaluate_speed
import feature_speed
import flow_cost
import forest_speed
import precision_speed
import scaling
import score_speed
from commands import start_server

SECTIONS = {
    "evaluate": evaluate_speed.main,
    "auto": auto_speed.main,
    "score": score_speed.main,
    "features": feature_speed.each_feature,
    "commands": lambda folder, server, quick: feature_speed.whole_commands(folder, quick),
    "scaling": lambda folder, server, quick: scaling.main(folder, quick),
    "flows": flow_cost.main,
    "forests": lambda folder, server, quick: forest_speed.main(folder, quick),
    "precision": lambda folder, server, quick: precision_speed.main(quick),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the smaller cases only")
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        server = start_server(folder)
        for name in given.sections or SECTIONS:
            SECTIONS[name](folder, server, given.quick)
