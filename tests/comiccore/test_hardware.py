import pytest
import torch

from comiccore import hardware
from comiccore.errors import InputError


@pytest.mark.parametrize(
    ("units", "name", "dtype"), [(False, "32-true", torch.float32), (True, "bf16-mixed", torch.bfloat16)]
)
def test_a_cpu_uses_bf16_only_with_units_for_it(monkeypatch, units, name, dtype):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: units)
    cpu = hardware.pick_device("cpu")
    with hardware.autocast(cpu):
        assert (hardware.precision(cpu), (torch.ones(2, 2) @ torch.ones(2, 2)).dtype) == (name, dtype)


@pytest.mark.parametrize(("major", "name"), [(6, "32-true"), (7, "16-mixed"), (9, "bf16-mixed")])
def test_a_gpu_is_preferred_and_its_generation_sets_the_precision(monkeypatch, major, name):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (major, 0))
    device = hardware.pick_device()
    assert (device.type, hardware.precision(device)) == ("cuda", name)
    assert (hardware.memory_format(device) == torch.channels_last) == (major >= 7)


@pytest.mark.parametrize(("name", "cause"), [("cuda:99", "not available"), ("graphics", "unknown")])
def test_a_missing_device_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        hardware.pick_device(name)
