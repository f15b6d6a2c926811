"""An export's data card, as the Hugging Face Hub shows it. It follows from the manifest alone."""

import json

from corpus.export.manifest import Manifest

CARD = "README.md"


def write_card(manifest: Manifest) -> bytes:
    choices = manifest.settings | {
        "filters": manifest.filters,
        "one_per_family": manifest.one_per_family,
    }
    lines = [
        "---",
        "tags: [music, midi]",
        *_features(manifest),
        "---",
        "",
        f"# MIDI songs as {manifest.kind}",
        "",
        f"Made by `corpus export`, with tokenizer version {manifest.tokenizer_version}.",
        "The rows come from the MIDI files that were ingested, and their licences apply.",
        "",
        "| Split | Songs | Notes | Rows |",
        "|---|---|---|---|",
        *(
            "| {} | {songs:,} | {notes:,} | {rows:,} |".format(name, **split.counts)
            for name, split in manifest.splits.items()
        ),
        "",
        f"Columns: {', '.join(f'`{name}`' for name in manifest.columns)}.",
        "",
        "## Options",
        "",
        *(f"    {name}: {json.dumps(value)}" for name, value in choices.items()),
        "",
        "## Use",
        "",
        *(f"    {line}" for line in _example(manifest)),
        "",
        "`manifest.json` has each file's checksum.",
    ]
    return "\n".join([*lines, ""]).encode()


def _features(manifest: Manifest) -> list[str]:
    """`datasets` guesses the types of JSON from its first rows, whose lists may all be empty."""
    if manifest.kind != "tokens" or manifest.settings["container"] != "jsonl":
        return []
    lines = ["dataset_info:", "  features:"]
    for name, column in manifest.columns.items():
        kind, dtype = "sequence" if column["shape"] else "dtype", column["dtype"]
        lines.append(f"  - {{name: {name}, {kind}: {'string' if dtype == 'str' else dtype}}}")
    return lines


def _example(manifest: Manifest) -> list[str]:
    split = json.dumps(next(iter(manifest.splits)))
    if manifest.kind != "tokens":
        return [f"columns = corpus.read_split(folder, {split})"]
    rows = [f"rows = corpus.Sequences(folder, {split})"]
    if manifest.settings["container"] != "flat":
        rows.append("splits = datasets.load_dataset(folder)")
    return [*rows, "tokenizer = transformers.AutoTokenizer.from_pretrained(folder)"]
