"""How often chords, keys and sections agree with people's labels, on songs that were not fitted on.

    python -m benchmarks.harmony LABELLED

LABELLED holds chords.csv, keys.csv, tonics.csv and sections.csv. Lakh's sample lies beside it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks.fitting.annotations import is_kept_for_testing, read_labels, rows_at
from benchmarks.fitting.sections import Marked, curated_songs, marked_songs
from benchmarks.fitting.songs import is_held_out
from benchmarks.fitting.training import FOLDER
from corpus import analyze
from corpus.harmony.analyzer import find_harmony
from corpus.harmony.model import Key, Section

_EDGE_MEASURES = 16


def chord_accuracy(labelled: Path) -> str:
    """Each labelled quarter note is judged at its middle."""
    right: list[tuple[bool, ...]] = []
    for name, rows in read_labels(labelled / "chords.csv").items():
        if is_kept_for_testing(name):
            chords = analyze(labelled / name).chords
            middles = np.arange(0.5, float(rows[-1]["end"]))
            ours = np.searchsorted([chord.start for chord in chords], middles, "right") - 1
            for time, place, theirs in zip(middles, ours, rows_at(rows, middles), strict=True):
                chord, row = chords[place], rows[theirs]
                if theirs >= 0:
                    lasts = chord.start <= time < chord.start + chord.length
                    fields = ("root", "quality", "bass")
                    right.append(tuple(lasts and str(getattr(chord, f)) == row[f] for f in fields))
    roots, qualities, basses = np.mean(right, axis=0)
    return (
        f"chords: {np.all(right, axis=1).mean():.1%} of {len(right):,} beats "
        f"(root {roots:.1%}, quality {qualities:.1%}, bass {basses:.1%})"
    )


def _by_measure(keys: Sequence[Key]) -> list[Key]:
    return [key for key in keys for _ in range(key.length)]


def key_accuracy(labelled: Path) -> str:
    shares = []
    for name, rows in read_labels(labelled / "keys.csv").items():
        if is_kept_for_testing(name):
            analysis = analyze(labelled / name)
            theirs = rows_at(rows, np.array(analysis.measure_starts)).clip(0)
            pairs = zip(_by_measure(analysis.keys), map(rows.__getitem__, theirs), strict=True)
            shares.append(np.mean([k[2:] == (int(r["tonic"]), r["mode"]) for k, r in pairs]))
    return f"keys of piano arrangements: {np.mean(shares):.1%} of measures, {len(shares)} songs"


def tonic_accuracy(labelled: Path) -> str:
    shares = []
    for name, rows in read_labels(labelled / "tonics.csv").items():
        ours = [key.tonic for key in _by_measure(analyze(labelled.parent / name).keys)]
        theirs = rows_at([{"start": row["measure"]} for row in rows], np.arange(len(ours))).clip(0)
        shares.append(np.mean(np.array([int(row["tonic"]) for row in rows])[theirs] == ours))
    return f"tonics of Lakh: {np.mean(shares):.1%} of measures, {len(shares)} songs"


def section_accuracy(pairs: Iterable[tuple[Marked, Sequence[Section]]]) -> str:
    """Starts are pooled over songs. Choruses are judged on the measures that the file names."""
    tally: Counter[str] = Counter()
    for (_, _, names), sections in pairs:
        count = sum(section.length for section in sections)
        inner = set(range(_EDGE_MEASURES, count - _EDGE_MEASURES))
        theirs, ours = inner & set(names), inner & {section.measure for section in sections}
        tally.update(songs=1, theirs=len(theirs), ours=len(ours), both=len(theirs & ours))
        given = None
        for measure, name in enumerate(s.name for s in sections for _ in range(s.length)):
            if given := names.get(measure, given):
                tally.update(named=bool(name), agreed=name == given, measures=1)
                tally.update(chorus=given == "chorus", called=name == "chorus")
                tally.update(found=given == name == "chorus")
    return (
        f"{tally['songs']} songs, F1 {2 * tally['both'] / (tally['theirs'] + tally['ours']):.3f} "
        f"(precision {tally['both'] / tally['ours']:.2f}, "
        f"recall {tally['both'] / tally['theirs']:.2f}); "
        f"chorus precision {tally['found'] / tally['called']:.0%}, "
        f"recall {tally['found'] / tally['chorus']:.0%}; "
        f"{tally['named'] / tally['measures']:.0%} of measures named, "
        f"{tally['agreed'] / tally['named']:.0%} of them rightly"
    )


def _without_markers(songs: Iterable[Marked]) -> Iterable[tuple[Marked, Sequence[Section]]]:
    for marked in songs:
        if is_held_out(marked.path):
            performance = marked.song.performance._replace(markers=())
            yield marked, find_harmony(performance, marked.song.transcription).sections


@click.command(help=__doc__)
@click.argument("labelled", type=FOLDER)
def main(labelled: Path) -> None:
    for measure in (chord_accuracy, key_accuracy, tonic_accuracy):
        click.echo(measure(labelled))
    click.echo(f"curated sections: {section_accuracy(_without_markers(curated_songs(labelled)))}")
    others = _without_markers(marked_songs(labelled.parent / "lakh"))
    click.echo(f"Lakh's markers: {section_accuracy(others)}")


if __name__ == "__main__":
    main()
