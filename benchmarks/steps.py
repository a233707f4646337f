"""One step of one system, in a process of its own. speed.py runs it, and reads its JSON."""

import json
import sys
from pathlib import Path

from measuring import live_turn, peak_megabytes, timed
from systems import SYSTEMS, Segue

from segue import Passage

PASSAGES, CONVERSATIONS = "passages.json", "conversations.json"


def run(name: str, step: str, folder: Path) -> dict[str, object]:
    system = SYSTEMS[name]
    if step == "build":
        system.build([Passage(*row) for row in json.loads((folder / PASSAGES).read_text())], folder)
        return {}
    search, conversations = system.open(folder), json.loads((folder / CONVERSATIONS).read_text())
    search(conversations[0][-1:] if step == "answer" else [{"role": "user", "content": "Ready?"}])
    if step == "answer":
        return {}
    turn = live_turn if isinstance(system, Segue) else timed  # the peers remember nothing
    return {"turns": [turn(search, messages) for messages in conversations]}


if __name__ == "__main__":
    figures = run(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    print(json.dumps(figures | {"megabytes": peak_megabytes()}))
