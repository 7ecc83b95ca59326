"""Models from Hugging Face. Those for depth and segmentation are made to answer as our decoders do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from PIL import Image
from torch import Tensor

from .._core.errors import InputError
from ..classes import CLASSES, class_named

_METRIC_MODELS = ("zoedepth", "glpn", "depth_pro")


class HubDepth:
    """Any `AutoModelForDepthEstimation`, such as Depth Anything.

    Called on a picture, gives log inverse depth (1, h, w).
    """

    def __init__(self, source: str, device: torch.device) -> None:
        self.processor, self.model = _load(source, "depth", [transformers.AutoModelForDepthEstimation], device)
        config = self.model.config
        self.metric = getattr(config, "depth_estimation_type", "") == "metric" or config.model_type in _METRIC_MODELS

    def __call__(self, image: Image.Image) -> Tensor:
        inputs = self.processor(images=image.convert("RGB"), return_tensors="pt").to(self.model.device)
        size = _working_size(image)
        # ZoeDepth's processor pads, and needs the picture's size to undo that.
        extra = {"source_sizes": [image.size[::-1]]} if self.model.config.model_type == "zoedepth" else {}
        result = self.processor.post_process_depth_estimation(self.model(**inputs), target_sizes=[size], **extra)
        depth = result[0]["predicted_depth"].float().reshape(1, *size)
        if self.metric:
            return -depth.clamp_min(1e-3).log()
        # Relative inverse depth has an unknown shift, so its farthest point is put at 20 times its nearest.
        return (0.05 + 0.95 * (depth - depth.min()) / (depth.max() - depth.min()).clamp_min(1e-12)).log()


class HubSegmentation:
    """A semantic or universal segmentation model, such as SegFormer or Mask2Former.

    Called on a picture, gives log probabilities (135, h, w) of `CLASSES` and, last, of the classes that we lack.
    """

    def __init__(self, source: str, device: torch.device) -> None:
        kinds = [transformers.AutoModelForUniversalSegmentation, transformers.AutoModelForSemanticSegmentation]
        self.processor, self.model = _load(source, "segmentation", kinds, device)
        names = [str(name) for _, name in sorted(self.model.config.id2label.items())]
        self.classes = torch.tensor([len(CLASSES) if index is None else index for index in map(class_named, names)])
        if (self.classes == len(CLASSES)).all():
            raise InputError(
                f"{source}: none of its classes ({', '.join(names[:3])}, ...) has the name of a COCO class"
            )

    def __call__(self, image: Image.Image) -> Tensor:
        inputs = self.processor(images=image.convert("RGB"), return_tensors="pt").to(self.model.device)
        theirs = self.processor.post_process_semantic_segmentation(
            self.model(**inputs), target_sizes=[_working_size(image)]
        )
        ours = torch.nn.functional.one_hot(self.classes[theirs[0].cpu()], len(CLASSES) + 1)
        return 20.0 * (ours.permute(2, 0, 1) - 1)


def _working_size(image: Image.Image) -> tuple[int, int]:
    """The height and width to predict at: the picture's own, up to about 100,000 pixels."""
    shrink = min(1, (100_000 / (image.width * image.height)) ** 0.5)
    return max(2, round(image.height * shrink)), max(2, round(image.width * shrink))


def load_pretrained(source: str, kind: str) -> Any:
    """The model at a Hugging Face id or folder, which must be of the `transformers` class named `kind`."""
    wanted = getattr(transformers, kind)
    with _loading(source):
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        if isinstance(config, wanted.config_class):
            return _whole(wanted, source)
    raise InputError(f"{source}: is a {config.model_type} model, but a {wanted.config_class.model_type} is needed")


def _load(source: str, task: str, kinds: list[Any], device: torch.device) -> tuple[Any, Any]:
    with _loading(source):
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        kind = next((kind for kind in kinds if type(config) in kind._model_mapping), None)
        if kind is not None:
            processor = transformers.AutoImageProcessor.from_pretrained(source, trust_remote_code=False)
            return processor, _whole(kind, source).to(device).eval()
    raise InputError(f"{source}: a {config.model_type} model does not predict {task}")


def _whole(kind: Any, source: str) -> Any:
    """`transformers` would fill what a checkpoint lacks, such as its head, with random numbers."""
    model, report = kind.from_pretrained(source, trust_remote_code=False, output_loading_info=True)
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"it lacks trained weights for {missing[0]}")
    return model


@contextmanager
def _loading(source: str) -> Iterator[None]:
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # or it tabulates every classifier weight that is left out
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{source}: not a Hugging Face model or folder that can be loaded: {cause}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
