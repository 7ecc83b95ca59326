import unicodedata

import huggingface_hub
import pytest
import torch

from webtoongen import InputError
from webtoongen.models import MINILM, EncoderSpec, TextEncoder


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_pooling_matches_the_plain_model(encoder, pooling):
    own, texts = TextEncoder.load(EncoderSpec(str(encoder), pooling)), ["red ball", "파란 상자", "blue box"]
    for text, vector in zip(texts, own(texts), strict=True):
        states = own.model(**own.tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        torch.testing.assert_close(vector, states[0] if pooling == "cls" else states.mean(0))


def test_decomposed_hangul_reads_as_composed(encoder):
    own = TextEncoder.load(EncoderSpec(str(encoder), "cls"))
    composed, decomposed = own.tokens(["파란 상자", unicodedata.normalize("NFD", "파란 상자")])
    assert composed == decomposed and own.tokenizer.unk_token_id not in composed


def test_a_long_text_is_refused_not_cut(encoder):
    with pytest.raises(InputError, match="has 82 tokens and the encoder reads 64"):
        TextEncoder.load(EncoderSpec(str(encoder), "cls"))(["a " * 80])


def test_the_first_run_states_the_size_and_offline_says_what_to_fetch(monkeypatch, capsys):
    def offline(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    with pytest.raises(InputError, match=f"hf download {MINILM.name} .*--encoder DIR"):
        TextEncoder.load(MINILM)
    assert "480 MB" in capsys.readouterr().err
