import numpy as np
import pytest

from corpus import CorpusError, LogitsProcessor, Sequences, TokenError, Vocabulary, decode
from corpus.tokenizer import vocabulary as v
from tests.export.exports import change, rows_of

HIT = "start tempo_90 role_drums program_0 bar drum_36 t_0.00"


@pytest.fixture
def transformers(torch):
    import transformers

    return transformers


@pytest.mark.parametrize("options", [{}, {"bpe": 1_520, "context": 48}, {"expression": True}])
def test_every_token_export_loads_as_a_tokenizer(small, out, transformers, options):
    small.export(out, split="test", **options)
    tokenizer = transformers.AutoTokenizer.from_pretrained(out)
    assert (tokenizer.pad_token_id, tokenizer.bos_token_id, tokenizer.eos_token_id) == (0, 1, 2)
    assert len(tokenizer) == len(Vocabulary.load(out))
    ids = rows_of(out)[0]["input_ids"]
    text = tokenizer.decode(ids)
    assert tokenizer(text)["input_ids"] == ids
    assert decode(text).to_midi() == decode(ids, tokenizer=out).to_midi()
    for words in (HIT, text + " bar"):
        with pytest.raises(Exception, match="reads no words"):
            tokenizer(words)


def test_words_outside_the_vocabulary_are_refused():
    assert decode(Vocabulary().encode(f"{HIT} end")).score.pitches.tolist() == [36]
    with pytest.raises(TokenError, match="`vel_100` is not in this export's"):
        Vocabulary().encode(f"{HIT} on_0 vel_100 end")


@pytest.mark.parametrize("container", ["parquet", "jsonl"])
def test_the_collator_takes_datasets_rows(small, out, container):
    import datasets

    change(small, "INSERT INTO labels SELECT id, 'rock' FROM songs WHERE split = 'test'")
    small.export(out, container=container)
    splits, train = datasets.load_dataset(str(out)), Sequences(out)
    assert splits["test"][0]["song_labels"] == ["rock"]
    expected = train.collate([*train][:3])
    for rows in (splits["train"].select(range(3)), splits["train"][:3]):
        batch = train.collate(rows)
        assert all(np.array_equal(batch[name], expected[name]) for name in expected)


def test_the_card_follows_the_splits_until_the_user_edits_it(small, out):
    card = out / "README.md"
    small.export(out, split="test")
    small.export(out, split="train")
    assert "| train | 12 |" in card.read_text()
    assert "| test | 4 |" in card.read_text()
    card.write_text("Mine")
    small.export(out)
    assert card.read_text() == "Mine"


@pytest.mark.parametrize(
    "options",
    [
        {"do_sample": True, "num_return_sequences": 2},
        {"num_beams": 4, "num_return_sequences": 4},
        {"num_beams": 3, "do_sample": True},
    ],
)
def test_generate_keeps_to_the_grammar_in_batches_and_beams(
    small, out, torch, transformers, options
):
    small.export(out, split="test", context=48, bpe=1_520)
    vocabulary = Vocabulary.load(out)
    torch.manual_seed(0)
    config = transformers.GPT2Config(vocab_size=1_536, n_embd=8, n_layer=1, n_head=1)
    model = transformers.GPT2LMHeadModel(config).eval()
    prompt = vocabulary.encode(HIT).tolist()
    batch = torch.tensor([prompt, [0] * (len(prompt) - 1) + [v.START_ID]])
    rows = model.generate(
        batch,
        attention_mask=batch != 0,
        logits_processor=[LogitsProcessor(vocabulary)],
        max_new_tokens=30,
        pad_token_id=0,
        eos_token_id=vocabulary.stop_ids,
        **options,
    )
    assert len({tuple(row) for row in rows.tolist()}) == len(rows)
    for row in rows.tolist():
        grammar = vocabulary.grammar()
        grammar.push(row[: len(prompt)])
        for token in row[len(prompt) :]:
            if grammar.has_ended:
                assert decode(row, tokenizer=vocabulary).score.measure_count
                break
            assert grammar.allowed()[token]
            grammar.push(token)


@pytest.mark.parametrize("last", ["end", "pause"])
def test_beams_that_are_padded_with_end_decode(last):
    ids = Vocabulary(base_size=v.WINDOW_SIZE).encode(f"{HIT} {last}").tolist()
    for repair in (False, True):
        song = decode([*ids, v.END_ID, v.END_ID], repair=repair)
        assert (song.score.pitches.tolist(), song.skipped) == ([36], 0)


def test_the_processor_names_a_bad_batch(torch):
    vocabulary = Vocabulary()
    for row, width, cause in [([1, 0], 1_499, "pad rows on the left"), ([1], 99, "has 99 ids")]:
        with pytest.raises(CorpusError, match=cause):
            LogitsProcessor(vocabulary)(torch.tensor([row]), torch.zeros(1, width))


@pytest.mark.parametrize("source", ["export", []])
def test_the_processor_names_what_it_takes(source):
    with pytest.raises(CorpusError, match="give a prompt"):
        LogitsProcessor(source)
