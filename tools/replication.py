"""Write docs/replication.md from the experiments' headlines, claims and scores.

Usage: locx test experiments --json | python tools/replication.py
"""

import json
import sys
from pathlib import Path
from typing import Any

INTRODUCTION = """# Replication

Each row is a `headline` of a script in [experiments/](../experiments), run with its defaults. The script
lists its departures from the paper. A figure's number is that of Francl & McDermott (2022), or of Saddler &
McDermott (2024) where it says 2024; these numbers have not been checked against the printed papers. To write
this page again:

```sh
locx test experiments --json | python tools/replication.py
```
"""


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def link(script: dict[str, Any]) -> str:
    path = Path(script["script"])
    return f"[{path.stem}](../experiments/{path.name})"


def verdict(script: dict[str, Any]) -> list[str]:
    missed = [claim for claim in script["claims"] if not claim["holds"]]
    scores = [score for score in script["scores"] if score["experiment"] == Path(script["script"]).stem]
    return [
        link(script),
        f"{len(script['claims']) - len(missed)} of {len(script['claims'])}",
        ", ".join(f"{score['r']:.3f}" for score in scores),
        ", ".join(f"{score['nrmse']:.3f}" for score in scores),
        "; ".join(f"{claim['name']} ({claim['evidence']})" for claim in missed),
    ]


def main(scripts: list[dict[str, Any]]) -> None:
    results = [
        [link(script), *(headline.get(column) or "" for column in ["name", "ours", "paper", "people"])]
        for script in scripts
        for headline in script["headlines"]
    ]
    page = [
        INTRODUCTION,
        table(["Script", "Result", "locx", "The paper's model", "People"], results),
        "## Claims and scores\n",
        "r and nRMSE set the mean over members against [people's means](experiments.md#people).\n",
        table(
            ["Script", "Claims that hold", "r", "nRMSE", "Known misses"],
            [verdict(script) for script in scripts],
        ),
    ]
    (Path(__file__).resolve().parent.parent / "docs" / "replication.md").write_text(
        "\n".join(page), encoding="utf-8"
    )


if __name__ == "__main__":
    main(json.load(sys.stdin))
