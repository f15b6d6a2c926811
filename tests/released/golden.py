"""Digests of what each tokenizer version makes of the first release's example songs.

After raising `corpus.tokenizer.VERSION`, run `python -m tests.released.golden` to add its own.
Those of a version that no release has had may be deleted from golden.json and made again.
"""

import json
import sys
import tarfile
from pathlib import PurePath

from corpus.convert import read_score
from corpus.tokenizer import VERSION
from corpus.tokenizer.encoder import encode
from tests.released.stored import FOLDER, digest

FILE = FOLDER / "golden.json"


def digests():
    with tarfile.open(FOLDER / "0.1.0.tar.xz") as archive:
        files = {
            PurePath(member.name).stem: archive.extractfile(member).read()
            for member in archive
            if member.name.endswith(".mid")
        }
    found = {}
    for title in sorted(files.keys() - {"Broken", "Copy"}):
        encoding = encode(read_score(files[title]))
        ids, patterns, bags = encoding.ids, encoding.cells.pattern_ids, encoding.cells.bag_ids
        found[title] = f"ids {digest(ids)}, patterns {digest(patterns)}, bags {digest(bags)}"
    return found


if __name__ == "__main__":
    golden = json.loads(FILE.read_text())
    if VERSION in golden:
        sys.exit(f"version {VERSION} has its digests; raise corpus.tokenizer.VERSION")
    FILE.write_text(json.dumps(golden | {VERSION: digests()}, indent=2) + "\n")
