"""Small scores for tests: written by hand, or drawn at random with plenty of repetition."""

import numpy as np
from hypothesis import strategies

from corpus.sampling.grammar import Grammar
from corpus.score.build import build_score
from corpus.score.model import BASS, CHORDS, DRUMS, ORNAMENT, ROLES, Expression, Onsets
from corpus.score.music import Music
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.encoder import encode_ids
from corpus.tokenizer.model import KINDS
from corpus.tokenizer.text import to_words


def song(**channels):
    """Channels are named by role, as in `bass=[...]`, `chords2=[...]`.

    Each lists its measures of 4/4, and a measure maps beats to a pitch or a chord.
    """
    roles = [ROLES.index(name.rstrip("0123456789")) for name in channels]
    notes = [
        (measure, channel, round(24 * beat), pitch)
        for channel, cells in enumerate(channels.values())
        for measure, cell in enumerate(cells)
        for beat, chord in cell.items()
        for pitch in np.atleast_1d(chord)
    ]
    count = max(map(len, channels.values()))
    meters = [4] * count, [4] * count, [96] * count
    return build_score(120, roles, [0] * len(roles), *meters, Onsets(*zip(*notes, strict=True)))


def measures_of(score, kinds=KINDS):
    """The words after each `bar`, or of each measure reference."""
    text = " ".join(to_words(encode_ids(score, kinds))[:-1])
    text = text.replace(" meter_4/4", "", 1).replace(" measure_", " bar measure_")
    return [measure.strip() for measure in text.split(" bar")[1:]]


def moved(cells, semitones):
    return [{beat: np.add(chord, semitones) for beat, chord in cell.items()} for cell in cells]


def transposed(score, semitones):
    is_pitched = score.roles[score.onsets().channels] != DRUMS
    return score._replace(pitches=(score.pitches + semitones * is_pitched).astype(np.int32))


def random_score(seed, low=0, high=127):
    random = np.random.default_rng(seed)
    roles = [DRUMS] * (random.random() < 0.6) + [BASS] * (random.random() < 0.6)
    extra = random.choice([0, 1, 3, 40], p=[0.2, 0.3, 0.47, 0.03]) or int(not roles)
    roles += random.integers(CHORDS, ORNAMENT + 1, extra).tolist()
    meters = [(4, 4, 96), (3, 4, 72), (4, 4, 24), (13, 32, 39), (3, 64, 5), (255, 1, 24480)]
    weights = [0.8, 0.04, 0.04, 0.04, 0.04, 0.04]
    measures, count = [], random.choice([1, 5, 30, 150])

    def move(cell, semitones):
        fits = all(low <= pitch + semitones <= high for _, pitch in cell)
        return [(step, pitch + semitones * fits) for step, pitch in cell]

    def new_cell(steps, earlier, below):
        draw = random.random()
        if draw < 0.3 and earlier:
            return move(earlier[-random.integers(min(len(earlier), 4)) - 1], random.choice([0, 5]))
        if draw < 0.45 and below:
            return move(below[-1], random.choice([0, 12, -24]))
        times = random.integers(0, steps, 3) if draw > 0.9 else np.arange(4) * steps // 4
        bag = random.integers(low, high + 1, random.choice([1, 2, 3, 30]))
        size = random.choice([0, 1, 2, 6, 40])
        return list(zip(random.choice(times, size), random.choice(bag, size), strict=True))

    while len(measures) < count:
        if measures and random.random() < 0.4:
            start, semitones = random.integers(len(measures)), random.choice([0, 0, 2, -7])
            fresh = random.integers(2 * len(roles))
            for meter, cells in measures[start : start + random.integers(1, 9)]:
                pairs = zip(roles, cells, strict=True)
                cells = [move(cell, semitones * (role != DRUMS)) for role, cell in pairs]
                if fresh < len(roles):
                    cells[fresh] = new_cell(meter[2], [], [])
                measures.append((meter, cells))
            continue
        meter, cells = meters[random.choice(len(meters), p=weights)], []
        for channel in range(len(roles)):
            cell = new_cell(meter[2], [earlier[channel] for _, earlier in measures], cells)
            cells.append([(step, pitch) for step, pitch in cell if step < meter[2]])
        measures.append((meter, cells))

    notes = [
        (measure, channel, *note)
        for measure, (_, cells) in enumerate(measures)
        for channel, cell in enumerate(cells)
        for note in cell
    ]
    notes.append((len(measures) - 1, len(roles) - 1, 0, low))
    return build_score(
        int(random.integers(4, 1001)),
        roles,
        random.integers(0, 128, len(roles)),
        *zip(*[meter for meter, _ in measures], strict=True),
        Onsets(*zip(*notes, strict=True)),
    )


seeds = strategies.integers(0, 2**32)


def play(score, velocities=80, lengths=6.0, **others):
    """Velocities and lengths are one for all onsets, or one for each."""
    count, none = len(score.steps), np.zeros(0, np.int32)
    plain = Expression(
        np.resize(velocities, count).astype(np.int32),
        np.resize(lengths, count).astype(np.float64),
        score.programs[score.onsets().channels],
        np.full(score.channel_count, 100, np.int32),
        np.full(score.channel_count, 64, np.int32),
        none,
        none,
    )
    return Music(score, plain._replace(**{k: np.array(x, np.int32) for k, x in others.items()}))


def random_music(seed):
    """Played steadily, humanly, or anyhow, with changes of tempo and program."""
    score, random = random_score(seed), np.random.default_rng(seed)
    measures, channels, steps, _ = score.onsets()
    spread, count = random.choice([0, 2, 10, 200]), len(steps)
    velocities = 40 + steps % 7 * 10 + random.integers(-spread, spread + 1, count)
    lengths = random.choice([0, 5, 23.4, 5000], count, p=[0.02, 0.9, 0.07, 0.01])
    lengths = lengths * random.uniform(1 - spread / 200, 1, count)
    moments = (score.measure_starts()[measures] + steps) // random.choice([50, 10**6])
    times = np.unique(random.integers(0, score.measure_steps.sum(), random.choice([0, 1, 30])))
    sounds = np.isin(range(score.channel_count), channels)
    return play(
        score,
        velocities.clip(1, 127),
        lengths,
        programs=(score.programs[channels] + moments) % 128,
        volumes=np.where(sounds, random.integers(0, 128, len(sounds)), 100),
        pans=np.where(sounds, random.integers(0, 128, len(sounds)), 64),
        tempo_times=times,
        tempos=random.integers(4, 1001, len(times)),
    )


def walk(random, length, grammar=None, families=v.FAMILY_OF_ID):
    """A family first and then one of its ids, so that small families come up too."""
    grammar, ids = grammar or Grammar([[token] for token in range(v.SIZE)], musical=False), []
    while not grammar.has_ended:
        allowed = np.flatnonzero(grammar.allowed())
        kinds = families[allowed]
        ends = v.ACTS_AS[kinds] == v.END
        if len(ids) >= length and ends.any():
            kind = random.choice(kinds[ends])
        else:
            kind = random.choice(np.unique(kinds[~ends]))
        choices = allowed[kinds == kind]
        # Small values make references and bags that fit.
        ids.append(choices[int(len(choices) * random.random() ** 3)])
        grammar.push(ids[-1])
    return ids
