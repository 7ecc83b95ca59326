"""Synthetic panels and pages with exact labels."""

from __future__ import annotations

import cv2
import numpy as np

from ..classes import IGNORE, PERSON
from .balloons import Box, Letterer, draw_effect
from .grids import random_grid
from .picture import Picture, overlap, put
from .scenes import Shape, crop, layered_scene, plain_backdrop, scaled_cutout
from .sheet import Sheet
from .sources import Sources
from .styles import Style, age


def synthetic_panel(rng: np.random.Generator, sources: Sources, shape: Shape) -> Sheet:
    """One picture without a page: a photo as it is, or a layered scene, often in a comic style with balloons."""
    if rng.random() < 0.5:
        picture = crop(rng, sources.photo(rng), shape, zoom=2)
        style = Style.random(rng, (0.65, 0.17, 0.1, 0.08))
    else:
        backdrop = plain_backdrop(rng, shape) if rng.random() < 0.12 else crop(rng, sources.photo(rng), shape)
        picture = layered_scene(rng, sources, shape, backdrop)
        style = Style.random(rng, (0.2, 0.35, 0.25, 0.2))
    picture.image = style.draw(rng, picture)
    sheet, box, manga = Sheet.of(picture, panel=1), (0, 0, shape[1], shape[0]), style.kind == "manga"
    if rng.random() < (0.1 if style.kind == "photo" else 0.7):
        letterer = Letterer.random(rng, sources.lettering, rng.uniform(7, 22), manga)
        letterer.fill_panel(rng, sheet, box, int(rng.integers(1, 4)))
        if rng.random() < 0.15:
            draw_effect(rng, sheet, sources.lettering, box, manga)
        if rng.random() < 0.5:
            cv2.rectangle(picture.image, (1, 1), (shape[1] - 2, shape[0] - 2), (0, 0, 0), int(rng.integers(1, 4)))
    if style.kind != "photo":
        picture.image = age(rng, picture.image)
    return sheet


def synthetic_page(rng: np.random.Generator, sources: Sources, shape: Shape) -> Sheet:
    """A whole page: panels in one style, figures that break their frames, balloons and sound effects."""
    style = Style.random(rng, (0.04, 0.36, 0.22, 0.38))
    manga = style.kind == "manga"
    paper = rng.choice([255, 8, -1], p=[0.85, 0.11, 0.04])
    colour = np.full(3, paper) if paper >= 0 else rng.uniform(40, 250, 1 if manga else 3)
    sheet = Sheet.of(Picture.unlabelled(np.full((*shape, 3), colour, np.uint8), IGNORE))
    letterer = Letterer.random(rng, sources.lettering, np.sqrt(np.prod(shape)) * rng.uniform(0.0095, 0.019), manga)
    pen = int(rng.choice([0, 1, 2, 3], p=[0.01, 0.5, 0.42, 0.07] if manga else [0.12, 0.55, 0.28, 0.05]))
    frame = (255, 255, 255) if paper == 8 and rng.random() < 0.5 else (10, 10, 10)
    halo, halo_width = rng.choice([0.03, 0.9], p=[0.75, 0.25]), int(rng.integers(4, 12))
    smooth = bool(rng.random() < 0.6)
    frameless = rng.choice([0.02, 0.25]) if paper == 255 else 0
    # Neighbouring panels mostly show one place, so a change of scene must not be what tells them apart.
    setting, stay = sources.photo(rng), rng.uniform(0.2, 1)

    polygons = random_grid(rng, *shape, manga)
    bare = rng.random(len(polygons)) < frameless
    boxes = []
    for value, index in enumerate(np.argsort(~bare, kind="stable"), 1):
        polygon = polygons[index]
        (x0, y0), (x1, y1) = polygon.min(0).clip(0).astype(int), polygon.max(0).clip(0, shape[::-1]).astype(int)
        if min(x1 - x0, y1 - y0) < 16:
            continue
        box, size = (int(x0), int(y0), int(x1), int(y1)), (int(y1 - y0), int(x1 - x0))
        boxes.append((value, box, bare[index]))
        if bare[index]:
            _draw_vignette(rng, sheet, sources, style, box, value)
            continue
        art = _artwork(rng, sources, size, setting if rng.random() < stay else sources.photo(rng))
        art.image = style.draw(rng, art)
        points = (polygon * 8).astype(np.int32)
        if rng.random() < halo:
            cv2.polylines(sheet.picture.image, [points], True, colour.tolist(), halo_width, cv2.LINE_AA, 3)
        mask = cv2.fillPoly(np.zeros(size, np.uint8), [points - (x0 * 8, y0 * 8)], 1, cv2.LINE_8, 3).view(bool)
        _lay(sheet, art, mask, y0, x0, value)
        if pen and rng.random() < 0.93:
            _rule(sheet.picture.image, points, frame, pen, smooth)

    breakouts, wordy = rng.choice([0.02, 0.3]), rng.uniform(0.8, 3)
    for value, box, _ in boxes:
        if rng.random() < breakouts:
            _draw_figure(rng, sheet, sources, style, box, value, rng.uniform(0.5, 1.15), rng.uniform(-0.08, 0.18))
    for value, box, is_bare in boxes:
        before = sheet.text.max()
        letterer.fill_panel(rng, sheet, box, rng.poisson(wordy * (3 if len(boxes) == 1 else 1)))
        if is_bare:
            _close_up(sheet, value, sheet.text > before)
        if rng.random() < (0.25 if manga or len(boxes) == 1 else 0.08):
            draw_effect(rng, sheet, sources.lettering, box, manga)
    sheet.picture.image = age(rng, sheet.picture.image)
    return sheet


def _rule(image: np.ndarray, points: np.ndarray, colour: tuple[int, ...], pen: int, smooth: bool) -> None:
    """A frame `pen` pixels wide through points in eighths of a pixel. OpenCV's own widths jump from 1 to 3."""
    for shift in range(pen):
        offset = 8 * shift - 4 * (pen - 1)
        cv2.polylines(image, [points + offset], True, colour, 1, cv2.LINE_AA if smooth else cv2.LINE_8, 3)


def _artwork(rng: np.random.Generator, sources: Sources, shape: Shape, setting: Picture) -> Picture:
    kind = rng.choice(4, p=[0.22, 0.2, 0.2, 0.38])
    if kind == 0:
        return crop(rng, sources.illustration(rng), shape, zoom=1.2)
    backdrop = plain_backdrop(rng, shape) if kind == 1 else crop(rng, setting, shape)
    return backdrop if kind == 2 else layered_scene(rng, sources, shape, backdrop)


def _lay(sheet: Sheet, art: Picture, mask: np.ndarray, top: int, left: int, panel: int) -> None:
    sheet.picture.paste(art, mask, top, left)
    here, there = overlap(sheet.panels.shape, mask.shape, top, left)
    put(sheet.panels[here], np.full(mask[there].shape, panel, np.uint8), mask[there])


def _draw_vignette(
    rng: np.random.Generator, sheet: Sheet, sources: Sources, style: Style, box: Box, panel: int
) -> None:
    """A frameless panel: figures on bare paper, or a picture that fades out."""
    shape = box[3] - box[1], box[2] - box[0]
    if rng.random() < 0.65:
        for _ in range(rng.integers(1, 4)):
            _draw_figure(rng, sheet, sources, style, box, panel, rng.uniform(0.6, 1.05), rng.uniform(-0.05, 0.01))
        return
    art = _artwork(rng, sources, shape, sources.photo(rng))
    blob = np.pad(rng.uniform(0.7, 2, (5, 5)), 1, constant_values=-0.3).astype(np.float32)
    alpha = (cv2.resize(blob, shape[::-1], interpolation=cv2.INTER_CUBIC) * rng.uniform(1, 6)).clip(0, 1)
    art.image = cv2.blendLinear(style.draw(rng, art), np.full_like(art.image, 255), alpha, 1 - alpha)
    _lay(sheet, art, alpha > 0.1, box[1], box[0], panel)


def _draw_figure(
    rng: np.random.Generator,
    sheet: Sheet,
    sources: Sources,
    style: Style,
    box: Box,
    panel: int,
    size: float,
    overhang: float,
) -> None:
    """A cut-out `size` panels high, that passes the panel's edge by at most `overhang` of the panel."""
    cutout = sources.cutout(rng, rng.random() < 0.7)
    if cutout is None:
        return
    extent = np.subtract(box[2:], box[:2])
    layer, mask = scaled_cutout(rng, cutout, size * extent[1], 0.95 * extent[0])
    layer.segments[~mask] = 0
    layer.nearness[:] = 3 if cutout.label == PERSON else np.nan
    layer.image = style.draw(rng, layer)
    low, high = box[:2] - overhang * extent, box[2:] + overhang * extent - layer.shape[::-1]
    left, top = (low + (high - low) * (rng.beta(0.6, 0.6), rng.beta(0.7, 0.4))).astype(int)
    _lay(sheet, layer, mask, top, left, panel)


def _close_up(sheet: Sheet, panel: int, balloons: np.ndarray) -> None:
    """A frameless panel is the convex hull of its figures and balloons, less the other panels."""
    outlines, _ = cv2.findContours(
        ((sheet.panels == panel) | balloons).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if outlines:
        hull = cv2.fillConvexPoly(np.zeros_like(sheet.panels), cv2.convexHull(np.concatenate(outlines)), panel)
        put(sheet.panels, hull, sheet.panels == 0)
