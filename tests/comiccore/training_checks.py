"""Fixtures that put any `TrainingModule` through the same resume and DDP checks.

    def test_resume(check_resume):
        check_resume(lambda: (MyModule(...), MyDataModule(...)))

`make` builds a fresh, tiny module and DataModule. Other keywords go to the Trainer. DDP runs in two real processes,
forked from a server that imports Lightning once for the whole test run.
"""

import faulthandler
import multiprocessing
import os
import socket
import sys
import traceback
from functools import partial
from multiprocessing.connection import wait

import pytest

QUIET = {
    "accelerator": "cpu",
    "precision": "32-true",
    "logger": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
}


@pytest.fixture
def fit(tmp_path):
    """`fit(make, steps=4, ckpt_path=None, **trainer)` trains in this process and returns the Trainer."""
    return partial(_fit, root=tmp_path)


@pytest.fixture
def check_resume(tmp_path):
    """`check_resume(make, steps=4, kill_at=2, **trainer)`: killed and resumed equals unbroken, to the bit."""
    return partial(_check_resume, root=tmp_path)


@pytest.fixture
def check_ddp(tmp_path, run_ranks):
    """`check_ddp(make, steps=3, kill_at=2, nodes=1, rtol=1e-4, **trainer)`, on two processes.

    Ranks end with equal weights, a resumed run equals an unbroken one, and validation gives what one process gives.
    Returns the final state dict and the validation metrics.
    """

    def check(make, steps=3, kill_at=2, nodes=1, rtol=1e-4, **settings):
        import torch

        spread = {"devices": 2 // nodes, "num_nodes": nodes}
        job = partial(_train_and_validate, make, steps, kill_at, root=tmp_path, **settings | spread)
        (state, metrics), (other_state, other_metrics) = run_ranks(job, nodes=nodes)
        torch.testing.assert_close(other_state, state, rtol=0, atol=0, msg=lambda m: f"the ranks differ: {m}")
        module, data = _make(make)
        module.configure_model()
        module.load_state_dict(state)
        alone = _validate(_trainer(tmp_path, **settings), module, data)
        for together in (metrics, other_metrics):
            assert together == pytest.approx(alone, rel=rtol, abs=1e-6), "validation differs from one process's"
        return state, metrics

    return check


@pytest.fixture
def run_ranks(request):
    """`run_ranks(job, nodes=1)` calls `job()` in two processes that Lightning sees as ranks; returns both results."""
    import cloudpickle

    # Test modules cannot be imported by name, so their functions and classes travel by value.
    for module in {request.module, sys.modules[__name__]}:
        cloudpickle.register_pickle_by_value(module)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["lightning.pytorch", "torch._dynamo", "cloudpickle", "pytest"])

    def run(job, nodes=1, timeout=240):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        processes, pipes, results = [], [], {}
        try:
            for rank in range(2):
                node, local = divmod(rank, 2 // nodes)
                place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "NODE_RANK": node, "LOCAL_RANK": local}
                environment = {**os.environ, **{key: str(value) for key, value in place.items()}}
                receiver, sender = context.Pipe(duplex=False)
                target = _ByValue(partial(_rank_main, job, environment))
                processes.append(context.Process(target=target, args=(sender,)))
                processes[-1].start()
                sender.close()
                pipes.append(receiver)
            while len(results) < 2:
                ready = wait([pipe for pipe in pipes if pipe not in results], timeout)
                assert ready, f"the ranks hung for {timeout} s"
                for pipe in ready:
                    failure, results[pipe] = cloudpickle.loads(pipe.recv_bytes())
                    assert failure is None, f"rank {pipes.index(pipe)} failed:\n{failure}"
        finally:
            for process in processes:
                process.kill()
                process.join()
        return [results[pipe] for pipe in pipes]

    return run


class _ByValue:
    def __init__(self, function):
        self.function = function

    def __reduce__(self):
        import cloudpickle

        return cloudpickle.loads, (cloudpickle.dumps(self.function),)


def _rank_main(job, environment, pipe):
    import signal

    import cloudpickle
    import torch

    os.environ.update(environment)
    faulthandler.enable()
    torch.set_num_threads(1)
    try:
        outcome = cloudpickle.dumps((None, job()))
    except BaseException:
        outcome = cloudpickle.dumps((traceback.format_exc(), None))
    pipe.send_bytes(outcome)
    signal.pause()  # leaving now would break the other rank's last collective


def _make(make, seed=0):
    from lightning.pytorch import seed_everything

    seed_everything(seed, verbose=False)
    return make()


def _trainer(root, **settings):
    from comiccore.training import make_trainer

    return make_trainer(**QUIET | {"devices": 1, "default_root_dir": root} | settings)


def _fit(make, steps=4, ckpt_path=None, *, root, **settings):
    module, data = _make(make)
    if ckpt_path is not None:
        _make(lambda: None, seed=12345)  # a new process does not have the random state of the old one
    trainer = _trainer(root, max_steps=steps, **settings)
    trainer.fit(module, datamodule=data, ckpt_path=ckpt_path, weights_only=True)
    return trainer


def _check_resume(make, steps=4, kill_at=2, *, root, **settings):
    import torch
    from lightning.pytorch import Callback

    from comiccore.training import LastCheckpoint

    class Killed(Exception):
        pass

    class Kill(Callback):
        def on_train_start(self, trainer, module):
            self.start = {name: parameter.detach().clone() for name, parameter in module.named_parameters()}

        def on_train_batch_start(self, trainer, *_):
            if trainer.global_step == kill_at:
                raise Killed

    assert 0 < kill_at < steps
    kill = Kill()
    whole = _fit(make, steps, root=root / "whole", **settings)
    with pytest.raises(Killed):
        _fit(make, steps, root=root / "killed", callbacks=[kill, LastCheckpoint(every_steps=kill_at)], **settings)
    resumed = _fit(make, steps, root / "killed/checkpoints/last.ckpt", root=root / "resumed", **settings)

    assert whole.global_step == resumed.global_step == steps
    trained = dict(whole.lightning_module.named_parameters())
    assert any(not torch.equal(trained[name], start) for name, start in kill.start.items()), "nothing was trained"
    expected, actual = (
        {"weights": run.lightning_module.state_dict(), "optimisers": [o.state_dict()["state"] for o in run.optimizers]}
        for run in (whole, resumed)
    )
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, msg=lambda m: f"the resumed run differs: {m}")
    return whole


def _validate(trainer, module, data):
    from lightning.pytorch.utilities.model_helpers import is_overridden

    if not is_overridden("validation_step", module):
        return {}
    results = trainer.validate(module, datamodule=data, verbose=False)
    return {name: value for result in results for name, value in result.items()}


def _train_and_validate(make, steps, kill_at, *, root, **settings):
    trainer = _check_resume(make, steps, kill_at, root=root, **settings)
    assert trainer.world_size == 2
    state = {name: tensor.clone() for name, tensor in trainer.lightning_module.state_dict().items()}
    module, data = _make(make)
    module.configure_model()
    module.load_state_dict(state)
    return state, _validate(_trainer(root, **settings), module, data)
