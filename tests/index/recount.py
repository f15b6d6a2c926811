"""Reuse and repetition counted again from the notes, by their definitions and with plain sets."""

from collections import Counter, defaultdict
from itertools import pairwise

from corpus.index.grooves import PIECES
from corpus.score.model import ROLES
from corpus.tokenizer.decoder import decode
from tests.corpora import query

KIT = {drum: piece for piece, drums in PIECES.items() for drum in drums}
VIEWS = {
    "patterns": "pattern_reuse",
    "drum patterns": "groove_reuse",
    "bags": "bag_reuse",
    "rhythms": "rhythm_reuse",
    "progressions": "progression_reuse",
}


class Song:
    """`notes`, `patterns` and `bags` map a sounding (channel, measure) to its content."""

    def __init__(self, corpus, song_id):
        self.id = song_id
        [(self.family,)] = query(corpus, f"SELECT family_id FROM songs WHERE id = {song_id}")
        score = decode(corpus.token_ids(song_id))
        self.roles = [ROLES[role] for role in score.roles]
        notes = defaultdict(set)
        for measure, channel, *note in zip(*(a.tolist() for a in score.onsets()), strict=True):
            notes[channel, measure].add(tuple(note))
        self.notes = {cell: frozenset(notes[cell]) for cell in sorted(notes)}
        own = f"WHERE song_id = {song_id}"
        self.patterns, self.bags = (
            {(c, m): ir for c, m, ir in query(corpus, sql)}
            for kind in ("pattern", "bag")
            for sql in [
                f"SELECT channel, measure, ir FROM cells JOIN {kind}s ON id = {kind}_id {own}"
            ]
        )
        self.roots = dict(query(corpus, f"SELECT measure, bass_pitch FROM measures {own}"))
        for (channel, measure), notes in self.notes.items():
            if self.roles[channel] == "bass" and min(notes)[0] <= 12:
                self.roots[measure] = min(notes)[1]
        self.lengths = score.measure_steps.tolist()

    def uses(self, kind):
        """The text, size and role of each occurrence."""
        if kind == "grooves":
            yield from ((groove, len(groove[0]), "drums") for groove in grooves(self).values())
        for (channel, measure), notes in self.notes.items():
            role = self.roles[channel]
            if kind == "patterns" or (kind == "drum patterns" and role == "drums"):
                yield self.patterns[channel, measure], len(notes), role
            elif kind == "bags":
                yield self.bags[channel, measure], len({pitch for _, pitch in notes}), role
            elif kind == "rhythms" and role != "drums":
                steps = sorted({step for step, _ in notes})
                gaps = (f" ts_{(b - a) / 24:.2f}" for a, b in pairwise(steps))
                yield f"t_{steps[0] / 24:.2f}" + "".join(gaps), len(steps), role
            elif kind == "progressions" and role == "bass" and self.phrase(channel, measure):
                roots = [(self.roots[measure + n] - self.roots[measure]) % 12 for n in range(4)]
                yield " ".join(map(str, roots)), len(set(roots)), role

    def phrase(self, channel, measure):
        cells = [self.notes.get((channel, measure + n)) for n in range(4)]
        return all(cells) and {(96_000 * n + s, p) for n in range(4) for s, p in cells[n]}


def grooves(song):
    """The hits of each measure that counts as one, and how many quarter notes it has."""
    found = {}
    for (channel, measure), notes in song.notes.items():
        hits = frozenset((step, KIT[drum]) for step, drum in notes if drum in KIT)
        if song.roles[channel] == "drums" and len({piece for _, piece in hits}) > 1:
            found[measure] = hits, -(-song.lengths[measure] // 24)
    plays = Counter(found.values())
    return {measure: groove for measure, groove in found.items() if plays[groove] >= 3}


def read_groove(text):
    words, hits = text.split(), set()
    for piece, row in zip(words[::2], words[1::2], strict=True):
        marks = row.replace("|", "")
        unit = 24 // len(row.split("|")[0])
        hits |= {(unit * place, piece) for place, mark in enumerate(marks) if mark == "x"}
    return frozenset(hits), row.count("|") + 1


def load_songs(corpus):
    return [Song(corpus, song_id) for song_id in corpus.song_ids()]


def reuse(songs, kind, role=None):
    """By text: the size, the counts of cells, songs and families, and the first song."""
    users = defaultdict(list)
    for song in songs:
        for text, size, used_as in song.uses(kind):
            if role in (None, used_as):
                users[text, size].append(song)
    return {
        text: (size, len(s), len(set(s)), len({x.family for x in s}), min(x.id for x in s))
        for (text, size), s in users.items()
    }


def stored_reuse(corpus, kind):
    rows = query(corpus, f"SELECT * FROM {VIEWS[kind]}")
    counts = {row[1]: row[2:] for row in rows}
    assert len(counts) == len(rows)
    return counts


def assert_counts_are_right(corpus):
    songs = load_songs(corpus)
    for kind in VIEWS:
        assert stored_reuse(corpus, kind) == reuse(songs, kind), kind
    cell_count = sum(len(song.notes) for song in songs)
    repeats = sum(len(s.notes) - len({(c, n) for (c, _), n in s.notes.items()}) for s in songs)
    rows = {(row["basis"], row["kind"]): row for row in corpus.stats("coverage")}
    assert rows["cells", "repeat"]["cell_count"] == repeats
    assert dict(corpus.stats().values)["cells"] == cell_count


def interval(source, target):
    """The transposition that turns one set of notes into the other, or None."""
    if source and target and len(source) == len(target):
        shift = min(target)[1] - min(source)[1]
        if all((step, pitch + shift) in target for step, pitch in source):
            return shift
    return None


def is_octave(semitones):
    return semitones is not None and semitones % 12 == 0


def repetition(song):
    """Counts under keys such as ("repeat", role), ("octaves", role, 1) and ("length", 4)."""
    counts = Counter()
    transposed = _transposed_cells(song, counts)
    width = len(song.roles)
    pitched = [channel for channel in range(width) if song.roles[channel] != "drums"]
    measures = [[song.notes.get((c, m)) for c in range(width)] for m in range(len(song.roots))]
    for (channel, measure), notes in song.notes.items():
        role, cell = song.roles[channel], (channel, measure)
        before = [(channel, m) for m in range(measure) if (channel, m) in song.notes]
        others = [c for c in pitched if c != channel and role != "drums"]
        shifts = {c: interval(measures[measure][c], notes) for c in others if c < channel}
        doubled = [c for c, shift in shifts.items() if is_octave(shift)]
        found = {
            "measure": measures[measure] in measures[:measure],
            "repeat": any(song.notes[each] == notes for each in before),
            "double": bool(doubled),
            "riff": song.notes.get((channel, measure - 1)) == notes,
            "transpose": cell in transposed,
            "pattern": any(song.patterns[each] == song.patterns[cell] for each in before),
            "harmony": role != "drums" and any(song.bags[e] == song.bags[cell] for e in before),
        }
        found |= {"any": any(found.values()), "all": True}
        if doubled:
            counts["octaves", role, min(max(shifts[doubled[-1]] // 12, -1), 3)] += 1
            counts["doubled", role, song.roles[doubled[-1]]] += 1
        elif not found["repeat"]:
            elsewhere = (measures[m][c] for m in range(measure) for c in others)
            found["diagonal"] = any(is_octave(interval(each, notes)) for each in elsewhere)
            recent = (song.notes[each] for each in before if measure - each[1] <= 16)
            found["partial"] = not found["diagonal"] and any(
                len(notes & each) >= 0.75 * max(len(notes), len(each)) for each in recent
            )
        counts.update((relation, role) for relation, holds in found.items() if holds)
    for channel in range(width):
        _count_passages([row[channel] for row in measures], counts)
    return counts


def _transposed_cells(song, counts):
    phrases = {cell: song.phrase(*cell) for cell in song.notes if song.roles[cell[0]] != "drums"}
    cells = set()
    for (channel, measure), phrase in phrases.items():
        sources = (phrases.get((channel, m)) for m in range(measure - 3))
        shifts = [shift for each in sources if (shift := interval(each, phrase)) is not None]
        if shifts and 0 not in shifts:
            counts["semitones", min(max(shifts[-1], -13), 13)] += 1
            cells.update((channel, measure + n) for n in range(4))
    return cells


def _count_passages(line, counts):
    def length(start, distance):
        stops = (m for m in range(start, len(line)) if not line[m] or line[m] != line[m - distance])
        return next(stops, len(line)) - start

    start = 0
    while start < len(line):
        distances = [
            d for d in range(1, start + 1) if line[start] and line[start - d] == line[start]
        ]
        if not distances:
            start += 1
            continue
        distance = max(distances[:16], key=lambda d: length(start, d))
        counts.update([("distance", distance), ("length", length(start, distance))])
        start += length(start, distance)
