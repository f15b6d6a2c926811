"""An export shows the corpus at one moment, whatever other commands do meanwhile."""

import shutil
from contextlib import ExitStack

import pytest

from corpus import Corpus, CorpusError
from corpus.export.staging import staging_in
from corpus.ingest.discover import discover
from corpus.ingest.register import register
from corpus.progress import SILENT, Progress
from corpus.tokenizer import vocabulary as v
from tests.corpora import start, tune, write_files
from tests.export.exports import change, files_of


class Meddler(Progress):
    """Acts when the export first has something to say."""

    def __init__(self, act):
        self.acts = [act]

    def say(self, message):
        while self.acts:
            self.acts.pop()()


def export_while(act, corpus, out, **options):
    """The export has chosen its songs, and waits for its folder, while `act` runs."""
    with ExitStack() as held:
        held.enter_context(staging_in(out, SILENT))
        meddler = Meddler(lambda: (act(), held.close()))
        with Corpus(str(corpus.database), meddler) as exporting:
            return exporting.export(out, jobs=1, **options)


def test_the_command_refuses_songs_that_were_retokenized_under_it(small, out):
    with staging_in(out, SILENT):
        command = start(small.database, "export", "--out", out)
        assert any("Waiting for another export" in line for line in command.stderr)
        small.retokenize("none", jobs=1, index=False)
    assert "changed during the export" in command.communicate()[1]
    assert command.returncode == 1
    assert not files_of(out)


@pytest.mark.parametrize("options", [{"context": 64}, {"bpe": v.SIZE + 9, "split": "test"}])
def test_neither_windows_nor_merges_are_made_of_other_ids(small, out, options):
    redo = "UPDATE songs SET tokenizer_version = 'later' WHERE id = 3"
    with pytest.raises(CorpusError, match="song 3 changed during the export"):
        export_while(lambda: change(small, redo), small, out, **options)
    assert not files_of(out)


def test_a_removal_is_refused_and_a_new_song_is_left_out(small, tmp_path):
    small.export(tmp_path / "before")
    late = write_files(tmp_path / "late", {"late.mid": tune(1)})
    export_while(lambda: small.ingest(late, jobs=1), small, tmp_path / "during")
    assert files_of(tmp_path / "during") == files_of(tmp_path / "before")
    with pytest.raises(CorpusError, match="song 3 changed during the export"):
        export_while(lambda: small.remove(3, jobs=1), small, tmp_path / "removed")


def test_labels_are_those_of_the_moment_at_which_songs_were_chosen(small, tunes, tmp_path):
    small.export(tmp_path / "before", kind="features", jobs=1)
    copies = shutil.copytree(tunes, tmp_path / "jazz")
    export_while(lambda: small.ingest(copies, jobs=1), small, tmp_path / "during", kind="features")
    assert files_of(tmp_path / "during") == files_of(tmp_path / "before")


def test_an_ingest_that_begins_while_the_index_is_updated_is_noticed(small, tmp_path, out):
    first, second = (write_files(tmp_path / str(n), {"a.mid": tune(n)}) for n in (1, 2))
    small.ingest(first, jobs=1, index=False)
    small.progress = Meddler(lambda: register(small.database, discover([second])))
    with pytest.raises(CorpusError, match="1 files are not tokenized yet"):
        small.export(out, jobs=1)
