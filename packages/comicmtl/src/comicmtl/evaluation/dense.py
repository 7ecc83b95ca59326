"""Scores of segmentation and depth, against whole maps or single points."""

from __future__ import annotations

from collections.abc import Iterable
from statistics import fmean

import numpy as np
import torch
from PIL import Image

from .._core.metrics import DepthRMSE, MeanIoU, OrdinalAccuracy
from ..analysis.predictor import Predictor
from ..classes import CLASSES, IGNORE, PERSON
from ..data.picture import Picture
from ..data.points import PointedPanel


def score_pictures(pictures: Iterable[Picture], predictor: Predictor, drawn: bool = False) -> dict[str, float]:
    """`miou` (%) and `person_iou` of those with classes, and `depth_rmse` of those with depth.

    Predicted depth is fitted to each picture's true depth by a scale and a shift first. Only `drawn` pictures pass
    through a model's translator.
    """
    tasks = _tasks(predictor)
    iou, rmse = MeanIoU(len(CLASSES) + 1), DepthRMSE(align=True)
    for picture in pictures:
        prediction, size = predictor(Image.fromarray(picture.image), tasks, drawn=drawn), picture.shape[::-1]
        if "segmentation" in tasks and (named := picture.classes < len(CLASSES)).any():
            found = np.minimum(prediction.classes(size), len(CLASSES))
            iou.update(torch.from_numpy(found)[None], torch.from_numpy(np.where(named, picture.classes, IGNORE))[None])
        if "depth" in tasks and np.isfinite(picture.nearness).any():
            predicted, true = (
                torch.from_numpy(np.exp(-n))[None] for n in (prediction.nearness(size), picture.nearness)
            )
            rmse.update(predicted, true, true.isfinite())
    scores = {}
    if iou.update_called:
        scores["miou"] = 100 * float(iou.compute())
        if (person := iou.per_class()[PERSON]).isfinite():
            scores["person_iou"] = float(person)
    return scores | ({"depth_rmse": float(rmse.compute())} if rmse.update_called else {})


def score_points(panels: Iterable[PointedPanel], predictor: Predictor) -> dict[str, float]:
    """`point_person_accuracy` over all points that say, and `point_pair_accuracy` of depth, averaged over panels.

    `point_inner_accuracy` is that of pairs within one object, where they are ranked.
    """
    tasks = _tasks(predictor)
    order, right, inner = OrdinalAccuracy(), [], []
    for panel in panels:
        image = panel.load()
        prediction = predictor(image, tasks)
        x, y = panel.points.T
        if "depth" in tasks:
            nearness = prediction.nearness(image.size)[y, x]
            if np.ptp(panel.ranks):
                order.update(torch.from_numpy(nearness), torch.from_numpy(panel.ranks))
            if panel.inner is not None:
                pairs = (panel.ranks[:, None] == panel.ranks) & (panel.inner[:, None] < panel.inner)
                inner += [(nearness[:, None] > nearness)[pairs].mean()] if pairs.any() else []
        if "segmentation" in tasks:
            found = (prediction.classes(image.size)[y, x] == PERSON).tolist()
            right += [guess == truth for guess, truth in zip(found, panel.people, strict=True) if truth is not None]
    scores = {"point_person_accuracy": fmean(right)} if right else {}
    scores |= {"point_pair_accuracy": float(order.compute())} if order.update_called else {}
    return scores | ({"point_inner_accuracy": fmean(inner)} if inner else {})


def _tasks(predictor: Predictor) -> list[str]:
    """A single-task model is not given the scores of the shipped weights that stand in for its other task."""
    return [task for task in ("segmentation", "depth") if task in predictor.own_tasks]
