from itertools import chain, islice, repeat

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toylib.training import Pictures

from comiccore.training import EvaluationLoader, TrainingLoader
from comiccore.training.loaders import Placement


class Whole:
    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size

    def get_batch(self, indices):
        return {"index": indices, "picture": torch.rand(len(indices))}


def take(loader, batches):
    return list(islice(chain.from_iterable(repeat(loader)), batches))


def indices(batches):
    return [index for batch in batches for index in batch["index"].tolist()]


@given(st.integers(1, 30), st.integers(1, 5), st.integers(1, 3))
def test_processes_share_out_what_one_process_would_see(size, batch_size, world):
    alone = TrainingLoader(Pictures(size), batch_size * world)
    ranks = [TrainingLoader(Pictures(size), batch_size, placement=Placement(rank, world)) for rank in range(world)]
    batches = take(alone, 2 * len(alone))
    for whole, *parts in zip(batches, *(take(loader, len(batches)) for loader in ranks), strict=True):
        assert torch.equal(whole["picture"], torch.cat([part["picture"] for part in parts]))
    one_pass = indices(batches[: len(alone)])
    assert len(set(one_pass)) == min(size, len(one_pass)) > size - batch_size * world


@given(st.integers(3, 30), st.integers(1, 5), st.integers(1, 3))
def test_evaluation_sees_each_sample_once_and_always_the_same(size, batch_size, world):
    loaders = [EvaluationLoader(Pictures(size), batch_size, placement=Placement(rank, world)) for rank in range(world)]
    assert [len(loader) for loader in loaders] == [len(list(loader)) for loader in loaders]
    batches = list(chain(*loaders))
    assert sorted(indices(batches)) == list(range(size))
    (whole,) = EvaluationLoader(Pictures(size), size)
    assert torch.equal(torch.cat([batch["picture"] for batch in batches]), whole["picture"][indices(batches)])


@given(st.sampled_from([Pictures, Whole]), st.integers(0, 12), st.booleans())
def test_a_loader_resumes_at_any_place(kind, place, weighted):
    settings = {"sample_weights": torch.arange(7.0) if weighted else None, "batches_per_epoch": 5}
    first, second = TrainingLoader(kind(7), 2, seed=3, **settings), TrainingLoader(kind(7), 2, seed=4, **settings)
    take(first, place)
    second.load_state_dict(first.state_dict())
    torch.testing.assert_close(take(second, 8), take(first, 8), rtol=0, atol=0)


def test_order_and_augmentation_change_with_the_pass_and_the_seed():
    (first, second), (other,) = (take(TrainingLoader(Pictures(20), 20, seed=seed), 2 - seed) for seed in (0, 1))
    for batch in (second, other):
        assert indices([batch]) != indices([first])
        assert not torch.isin(batch["picture"], first["picture"]).any()


def test_weights_and_a_vast_unshuffled_dataset():
    drawn = indices(take(TrainingLoader(Whole(3), 3, sample_weights=torch.tensor([0, 1, 3])), 400))
    assert [drawn.count(index) / 1200 for index in range(3)] == pytest.approx([0, 0.25, 0.75], abs=0.04)
    assert indices(take(TrainingLoader(Whole(10**12), 2, shuffle=False, batches_per_epoch=2), 3)) == list(range(6))
