import json
import pickle

import mido
import numpy as np
import pytest
from tokenizers import Tokenizer

from corpus import CorpusError, Sequences, Vocabulary, decode
from corpus.tokenizer import vocabulary as v
from tests.corpora import run
from tests.export.exports import change, files_of, rows_of

SIZE = 4096


@pytest.fixture(scope="module")
def folder(lakh, tmp_path_factory):
    return lakh.export(tmp_path_factory.mktemp("bpe"), split="test", bpe=SIZE).folder


def test_hugging_face_encodes_and_decodes_as_we_do(lakh, folder):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert tokenizer.get_vocab_size() == SIZE
    assert [tokenizer.token_to_id(chr(0xF0000 + n)) for n in range(v.ONSET_SIZE)] == list(
        range(v.ONSET_SIZE)
    )
    for row in rows_of(folder):
        ids, text = (
            row["input_ids"],
            "".join(chr(0xF0000 + int(n)) for n in lakh.token_ids(row["song_id"])),
        )
        assert tokenizer.encode(text).ids == ids
        assert tokenizer.decode(ids + [v.PAD_ID] * 3) == text
        assert (ids[0], ids[-1]) == (v.START_ID, v.END_ID)
        assert len(ids) < 0.7 * len(text)


def test_merges_depend_on_train_alone(small, tmp_path):
    def merges(name):
        small.export(tmp_path / name, split="test", bpe=v.ONSET_SIZE + 30)
        return files_of(tmp_path / name)["tokenizer.json"]

    first = merges("a")
    change(small, "UPDATE songs SET split = 'test' WHERE split = 'validation'")
    assert merges("b") == first
    change(small, "UPDATE songs SET split = 'test' WHERE id < 10")
    assert merges("c") != first


def test_the_grammar_allows_real_songs_and_its_walks_decode(folder):
    songs = Sequences(folder, "test")
    for ids in sorted(songs, key=len)[:4]:
        grammar = songs.vocabulary.grammar(musical=False)
        for token in ids:
            assert grammar.allowed()[token]
            grammar.push(token)
    random = np.random.default_rng(0)
    for _ in range(10):
        grammar, ids = songs.vocabulary.grammar(), []
        while not grammar.has_ended:
            allowed = grammar.allowed()
            may_end = len(ids) >= 200 and allowed[v.END_ID]
            allowed[v.END_ID] = False
            ids.append(v.END_ID if may_end else random.choice(np.flatnonzero(allowed)))
            grammar.push(ids[-1])
        assert max(ids) >= v.ONSET_SIZE
        assert decode(ids, tokenizer=songs.vocabulary).score.measure_count


def test_errors_name_positions_in_the_merged_ids(folder):
    ids = rows_of(folder)[0]["input_ids"]
    for wrong, message in [(v.START_ID, "`start` cannot come"), (SIZE, "ids are 0 to 4095")]:
        broken = [*ids[:90], wrong, *ids[90:]]
        with pytest.raises(CorpusError, match=f"position 90: {message}"):
            decode(broken, tokenizer=folder)
        assert decode(broken, tokenizer=folder, repair=True).skipped == 1
    with pytest.raises(CorpusError, match="position 90: the tokens stop"):
        decode(ids[:90], tokenizer=folder)
    with pytest.raises(CorpusError, match="for BPE ids, give their export"):
        decode(ids)


@pytest.mark.parametrize("name", [".", "tokenizer.json"])
def test_the_command_decodes_merged_ids(lakh, folder, tmp_path, name):
    row, midi = rows_of(folder)[0], tmp_path / "a.mid"
    arguments = "decode", "-", "-o", midi, "--tokenizer", folder / name
    assert run("unused", *arguments, input=json.dumps(row["input_ids"])).exit_code == 0
    assert midi.read_bytes() == decode(lakh.token_ids(row["song_id"])).to_midi()
    assert mido.MidiFile(midi).length > 0


def test_words_need_no_merges(folder):
    words = "start tempo_90 role_drums program_0 bar drum_36 t_0.00 end"
    assert decode(words, tokenizer=folder).score.same_as(decode(words).score)


def test_a_file_that_is_not_our_tokenizer_is_refused(folder, tmp_path):
    content = json.loads((folder / "tokenizer.json").read_bytes())
    content["model"]["vocab"]["word"] = SIZE
    for text in ("", "[]", json.dumps(content)):
        (tmp_path / "tokenizer.json").write_text(text)
        with pytest.raises(CorpusError, match="is not a tokenizer"):
            Vocabulary.load(tmp_path)


def test_batches_are_padded_and_the_reader_pickles(folder):
    songs = pickle.loads(pickle.dumps(Sequences(folder, "test")))
    short, long = sorted([songs[0], songs[-1]], key=len)
    batch, padding = songs.collate([short, long]), len(long) - len(short)
    assert padding
    assert batch["input_ids"].tolist() == [[*short, *[v.PAD_ID] * padding], [*long]]
    assert batch["labels"][0].tolist() == [*short, *[-100] * padding]
    assert batch["attention_mask"].sum(axis=1).tolist() == [len(short), len(long)]
    with pytest.raises(CorpusError, match="no train split, only test"):
        Sequences(folder)


def test_repair_says_when_ids_need_their_tokenizer(folder, tmp_path):
    for row in rows_of(folder):
        with pytest.raises(CorpusError, match="for BPE ids, give their export"):
            decode(row["input_ids"][:200], repair=True)
    midi = tmp_path / "a.mid"
    result = run("unused", "decode", "-", "-o", midi, "--repair", input=str(row["input_ids"]))
    assert (result.exit_code, midi.exists()) == (1, False)
    base_ids = Vocabulary.load(folder).expand(row["input_ids"])
    assert decode([*base_ids[:90], SIZE, *base_ids[90:]], repair=True).skipped == 1
