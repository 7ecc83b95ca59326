"""Names of the text encoders."""

from typing import Literal, NamedTuple

Pooling = Literal["cls", "mean"]


class EncoderSpec(NamedTuple):
    """A Hugging Face model name or a folder, and how its token states become one vector."""

    name: str
    pooling: Pooling


MINILM = EncoderSpec("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "mean")
BERT = EncoderSpec("google-bert/bert-base-multilingual-cased", "cls")
KNOWN = {MINILM.name: 480, BERT.name: 716}  # download sizes in MB


def encoder_spec(name: str, pooling: Pooling | None = None) -> EncoderSpec:
    """``minilm`` (the default model's), ``bert`` (the paper's), or any hub name or folder, mean pooled unless told."""
    spec = {"minilm": MINILM, "bert": BERT, BERT.name: BERT}.get(name, EncoderSpec(name, "mean"))
    return spec._replace(pooling=pooling) if pooling else spec
