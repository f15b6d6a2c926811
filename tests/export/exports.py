"""Reading exports back, without the package's own reader."""

import pyarrow.parquet as pq

from corpus import Vocabulary, decode
from corpus.export.windows import Cutter
from corpus.score.music import Music
from corpus.tokenizer.model import KINDS


def change(corpus, sql):
    with corpus.database.write() as connection:
        connection.exec_driver_sql(sql)


def assign_splits(corpus):
    """Songs 1 and 2 are a family, as are 3 and 4, and so on. Three families of five are train."""
    change(corpus, "UPDATE songs SET family_id = (id + 1) / 2")
    change(
        corpus,
        "UPDATE songs SET split = CASE family_id - family_id / 5 * 5 "
        "WHEN 0 THEN 'test' WHEN 1 THEN 'validation' ELSE 'train' END",
    )
    corpus.index(jobs=1)


def rows_of(folder, split="*"):
    shards = sorted(folder.glob(f"{split}/*.parquet"))
    return [row for shard in shards for row in pq.ParquetFile(shard).read().to_pylist()]


def files_of(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def notes_of(score):
    return list(zip(*(column.tolist() for column in score.onsets()), strict=True))


def placed_notes(ids, song, first_measure, measure_count, first_step, channels, tokenizer=None):
    """A row's notes where its columns put them, once all else is seen to agree with the song."""
    window = decode(ids, tokenizer=tokenizer).score
    measures = slice(first_measure, first_measure + measure_count)
    assert window.tempo == song.tempo
    assert window.roles.tolist() == song.roles[channels].tolist()
    assert window.programs.tolist() == song.programs[channels].tolist()
    assert window.numerators.tolist() == song.numerators[measures].tolist()
    assert window.denominators.tolist() == song.denominators[measures].tolist()
    if measure_count > 1:
        assert window.measure_steps.tolist() == song.measure_steps[measures].tolist()
    return [
        (first_measure + measure, channels[channel], first_step + step, pitch)
        for measure, channel, step, pitch in notes_of(window)
    ]


def cut(score, context, overlap=0, vocabulary=None):
    """The windows, once they are seen to fit and to hold the score's notes."""
    vocabulary = vocabulary or Vocabulary()
    windows, notes = list(Cutter(context, overlap, KINDS, vocabulary).windows(Music(score))), []
    for w in windows:
        assert len(w.ids) <= context
        place = w.first_measure, w.measure_count, w.first_step, w.channels.tolist()
        own = placed_notes(w.ids, score, *place, vocabulary)
        assert own
        notes += own
    assert sorted(set(notes) if overlap else notes) == notes_of(score)
    return windows
