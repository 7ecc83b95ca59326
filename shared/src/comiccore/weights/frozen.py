"""Keep a pretrained, frozen part of a model out of weight files and checkpoints."""

from functools import partial
from typing import Any, TypeVar

from torch import nn

M = TypeVar("M", bound=nn.Module)


def freeze_pretrained(module: M) -> M:
    """Mark a module whose constructor fetches its weights, such as a hub encoder or a perceptual loss.

    It takes no gradient, stays in eval mode, is absent from the `state_dict` of whatever holds it, and is not missed
    by `load_state_dict`. Returns the same module.
    """
    module.requires_grad_(False).eval()
    module.train = partial(_stay_in_eval, module)  # type: ignore[method-assign]
    vars(module)["_frozen_pretrained"] = True
    module.register_state_dict_post_hook(_leave_out)
    module.register_load_state_dict_pre_hook(_note_prefix)
    module.register_load_state_dict_post_hook(_excuse_missing)
    return module


def is_frozen_pretrained(module: nn.Module) -> bool:
    """Whether `freeze_pretrained` marked this very module."""
    return "_frozen_pretrained" in vars(module)


def _stay_in_eval(module: M, mode: bool = True) -> M:
    return module


def _leave_out(module: nn.Module, state: dict[str, Any], prefix: str, metadata: Any) -> None:
    for key in [key for key in state if key.startswith(prefix)]:
        del state[key]


def _note_prefix(module: nn.Module, state: dict[str, Any], prefix: str, *_: Any) -> None:
    vars(module)["_loading_at"] = prefix


def _excuse_missing(module: nn.Module, keys: Any) -> None:
    prefix = vars(module).pop("_loading_at")
    keys.missing_keys[:] = [key for key in keys.missing_keys if not key.startswith(prefix)]
