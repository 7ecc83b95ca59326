"""Balloons, captions and sound effects, drawn onto a sheet with their labels."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..classes import NOT_TEXT, TEXT
from .lettering import Lettering, text_block
from .picture import Window, overlap, put
from .sheet import Sheet

Box = tuple[int, int, int, int]
Spot = tuple[np.ndarray, np.ndarray]
"""The centre and half the size of a balloon, as x and y."""
_SHAPES = ("oval", "squarish", "cloud", "burst", "polygon")


@dataclass(frozen=True)
class Letterer:
    """The habits that a page's balloons share: font, line pitch and outline in pixels, shape and caption colour."""

    hand: np.ndarray
    size: float
    pen: int
    shape: str
    caption: tuple[int, ...]
    captions: float

    @classmethod
    def random(cls, rng: np.random.Generator, lettering: Lettering, size: float, manga: bool) -> Letterer:
        hand = lettering.hand(rng, manga)
        tint = rng.uniform((190, 140, 40), (255, 250, 210)) if rng.random() < 0.6 else rng.uniform(120, 255, 3)
        caption = (255, 255, 255) if manga or rng.random() < 0.2 else tuple(int(c) for c in tint)
        size *= rng.uniform(1.3, 2.2) if hand.shape[0] > hand.shape[1] else 1
        shape = str(rng.choice(_SHAPES, p=[0.55, 0.18, 0.05, 0.05, 0.17] if manga else [0.38, 0.42, 0.16, 0.02, 0.02]))
        return cls(hand, size, 1 if rng.random() < 0.75 else 2, shape, caption, rng.uniform(0.05, 0.6))

    def fill_panel(self, rng: np.random.Generator, sheet: Sheet, box: Box, count: int) -> None:
        """Draw up to `count` captions and balloons in a panel. Some cross its border, and some are cut off by it."""
        last = None
        for _ in range(count):
            draw = self._caption if rng.random() < self.captions else self._balloon
            last = draw(rng, sheet, box, last if rng.random() < 0.5 else None) or last

    def _caption(self, rng: np.random.Generator, sheet: Sheet, box: Box, beside: Spot | None) -> Spot | None:
        x0, y0, x1, y1 = box
        width, height = (x1 - x0) * rng.uniform(0.25, 0.95), self.size * rng.choice([1, 1, 1, 2, 2, 2, 3, 3, 4, 6])
        if rng.random() < 0.04:
            height = (y1 - y0) * rng.uniform(0.4, 0.9)
        banner = rng.random() < 0.2
        if self.hand.shape[0] > self.hand.shape[1] or rng.random() < 0.05:
            width, height, banner = self.size * rng.integers(2, 6), (y1 - y0) * rng.uniform(0.3, 0.8), False
        pad = self.size * rng.uniform(0.25, 0.8)
        block = text_block(
            rng, self.hand, self.size, (height, x1 - x0 - 2 * pad if banner else width), rng.random() < 0.2
        )
        half = np.array(block.shape[::-1]) / 2 + pad
        centre = np.array([(x0 + x1) / 2, y0 + half[1]]) if banner else _place(rng, box, half, beside)
        radius = 0 if banner or rng.random() < 0.6 else pad * rng.uniform(0.5, 1.3)
        turns = np.linspace(0, 2 * np.pi, 16, endpoint=False) + np.pi / 16
        circle = np.stack([np.cos(turns), np.sin(turns)], 1)
        outline = centre + np.sign(circle) * (half - radius) + circle * radius
        if not _is_free(sheet, centre, half - pad):
            return None
        bare = rng.random() < (0.5 if height > 8 * self.size else 0.06)
        self._draw(rng, sheet, [(outline, block, centre)], [], None if bare else self.caption, None)
        return centre, half

    def _balloon(self, rng: np.random.Generator, sheet: Sheet, box: Box, beside: Spot | None) -> Spot | None:
        shape = self.shape if rng.random() < 0.8 else str(rng.choice(_SHAPES))
        lobes: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        links, previous = [], np.zeros(2)
        for _ in range(rng.choice([1, 2, 3], p=[0.6, 0.31, 0.09])):
            lines = rng.choice([1, 1, 2, 2, 3, 3, 4, 5, 6, 8])
            across, along = lines * self.size, self.size * (1.5 + lines**0.7 * rng.uniform(0.5, 4.5))
            if self.hand.shape[0] > self.hand.shape[1]:
                across, along = along * rng.uniform(0.7, 1), min(across, 4 * self.size)
            if rng.random() < 0.08:  # a lone "?" or "!"
                across = along = self.size
            limit = min(across, 0.6 * (box[3] - box[1])), min(along, 0.7 * (box[2] - box[0]))
            block = text_block(rng, self.hand, self.size * rng.choice([1, 1, 1, 1, 1, 1.5]), limit, True)
            spare = rng.uniform(1.05, 1.6) if self.hand.shape[0] > self.hand.shape[1] else rng.uniform(1, 1.2)
            half = np.array(block.shape[::-1]) / 2 * spare + self.size * rng.uniform(0.3, 0.8)
            if lobes:
                angle = rng.uniform(0, np.pi) if rng.random() < 0.5 else rng.normal(np.pi / 2, 0.4)
                way = np.array([np.cos(angle), np.sin(angle)])
                apart = rng.uniform(0.78, 1.02) if rng.random() < 0.75 else rng.uniform(1.05, 1.8)
                centre = lobes[-1][2] + way / np.linalg.norm(way, 3) * (previous + half) * apart
                if not (box[0] < centre[0] < box[2] and centre[1] + half[1] < box[3] + self.size):
                    break
            else:
                centre = _place(rng, box, half, beside)
            if not _is_free(sheet, centre, half * 0.75):
                break
            if lobes:
                links.append(_wedge(lobes[-1][2], centre, self.size * 0.3, self.size * 0.3))
            lobes.append((centre + _outline(rng, shape) * half, block, centre))
            previous = half
        if not lobes:
            return None
        if rng.random() < 0.8:
            angle = rng.normal(np.pi / 2, 0.8)
            tip = lobes[-1][2] + np.array([np.cos(angle), np.sin(angle)]) * (previous + self.size * rng.uniform(1, 4))
            links.append(_wedge(lobes[-1][2], tip, self.size * rng.uniform(0.5, 1.2), 0))
        colour = (255, 255, 255) if rng.random() < 0.9 else self.caption if rng.random() < 0.6 else (10, 10, 10)
        self._draw(rng, sheet, lobes, links, colour, box if rng.random() < 0.4 else None)
        return lobes[-1][2], previous

    def _draw(
        self,
        rng: np.random.Generator,
        sheet: Sheet,
        lobes: list[tuple[np.ndarray, np.ndarray, np.ndarray]],
        links: list[np.ndarray],
        colour: tuple[int, ...] | None,
        clip: Box | None,
    ) -> None:
        """Lobes (outline, text, centre) and the tails that link them become one shape with one outline."""
        shapes = [outline for outline, _, _ in lobes] + links
        corners = np.concatenate(shapes)
        x0, y0 = np.maximum(corners.min(0) - 3, np.add(clip[:2], 1) if clip else 0).clip(0).astype(int)
        x1, y1 = np.minimum(corners.max(0) + 4, np.subtract(clip[2:], 1) if clip else 1e6).clip(0).astype(int)
        window = np.s_[y0:y1, x0:x1]
        image, text = sheet.picture.image[window], sheet.text[window]
        if min(text.shape) < 3:
            return
        points = [((shape - (x0, y0)) * 8).astype(np.int32) for shape in shapes]
        body = np.zeros(text.shape, np.uint8)
        for polygon in points:
            cv2.fillPoly(body, [polygon], 255, cv2.LINE_AA, 3)
        dark = sum(colour) < 200 if colour else image.mean() < 110
        if colour:
            if rng.random() < 0.95:
                _paint(
                    image, cv2.dilate(body, np.ones((2 * self.pen + 1,) * 2, np.uint8)), 255 * dark, rng.uniform(0.7, 1)
                )
            _paint(image, body, colour)
        empty = colour is not None and rng.random() < 0.03
        first = int(sheet.text.max()) + 1
        for value, (polygon, (_, block, centre)) in enumerate(zip(points, lobes, strict=False), first):
            cv2.fillPoly(text, [polygon], min(value, 255), cv2.LINE_8, 3)
            left, top = (centre - np.array(block.shape[::-1]) / 2).astype(int)
            here, there = overlap(text.shape, block.shape, top - y0, left - x0)
            if not empty:
                _paint(image[here], block[there], 255 * dark)
        _mark(sheet, window, body > 127, TEXT)


def draw_effect(rng: np.random.Generator, sheet: Sheet, lettering: Lettering, box: Box, manga: bool) -> None:
    """A sound effect or a title: a few large, slanted, outlined letters."""
    size = min(box[2] - box[0], box[3] - box[1]) * rng.uniform(0.1, 0.3) + 8
    hand = lettering.hand(rng, manga)
    extent = (size, size * rng.uniform(1.5, 6))
    block = np.pad(text_block(rng, hand, size, extent[::-1] if len(hand) > hand.shape[1] else extent, False), int(size))
    turn = cv2.getRotationMatrix2D((block.shape[1] / 2, block.shape[0] / 2), rng.normal(0, 12), 1)
    block = cv2.dilate(cv2.warpAffine(block, turn, block.shape[::-1]), np.ones((int(size / 14) + 1,) * 2, np.uint8))
    left, top = (rng.uniform(box[:2], box[2:]) - np.array(block.shape[::-1]) / 2).astype(int)
    here, there = overlap(sheet.text.shape, block.shape, top, left)
    ink = block[there]
    if not ink.size or sheet.text[here].any():
        return
    light = rng.random() < 0.5
    _paint(sheet.picture.image[here], cv2.dilate(ink, np.ones((5, 5), np.uint8)), 0 if light else 255)
    _paint(
        sheet.picture.image[here], ink, 0 if not light else 255 if manga else tuple(rng.integers(0, 2, 3) * 230 + 20)
    )
    area = cv2.dilate(ink, np.ones((int(size / 3) + 1,) * 2, np.uint8)) > 127
    sheet.lettering[here] |= area
    _mark(sheet, here, area, NOT_TEXT)


def _outline(rng: np.random.Generator, shape: str) -> np.ndarray:
    """(N, 2) points round the origin, reaching about 1 along each axis."""
    count = {"polygon": rng.integers(6, 11), "burst": 2 * rng.integers(9, 22)}.get(shape, 72)
    turns = (np.arange(count) + (rng.uniform(-0.3, 0.3, count) if count < 72 else 0)) * 2 * np.pi / count
    points = np.stack([np.cos(turns), np.sin(turns)], 1)
    power = rng.uniform(2.8, 7) if shape == "squarish" else rng.uniform(2, 2.8)
    radius = 1 / np.linalg.norm(points, power, axis=1)
    if shape == "cloud":
        radius *= 0.97 + rng.uniform(0.05, 0.16) * np.abs(np.sin(turns * rng.integers(6, 15) / 2 + rng.random()))
    elif shape == "burst":
        radius *= 1 + np.arange(count) % 2 * rng.uniform(0.1, 0.4, count)
    elif shape == "polygon":
        radius *= 1.12
    return points * radius[:, None]


def _wedge(start: np.ndarray, end: np.ndarray, first: float, last: float) -> np.ndarray:
    side = (end - start)[::-1] * (1, -1) / (np.linalg.norm(end - start) + 1e-6)
    return np.array([start + side * first, end + side * last, end - side * last, start - side * first])


def _place(rng: np.random.Generator, box: Box, half: np.ndarray, beside: Spot | None) -> np.ndarray:
    """A centre that touches `beside`, or else is mostly near the panel's top or bottom and sometimes crosses it."""
    if beside:
        reach, axis = beside[1] + half, int(rng.random() < 0.7)
        centre = beside[0] + reach * rng.uniform(-0.5, 0.5, 2)
        centre[axis] = beside[0][axis] + (reach[axis] + rng.uniform(-3, 5)) * (1 if axis else rng.choice([-1, 1]))
        if (centre - 0.8 * half > box[:2]).all() and (centre + 0.8 * half < box[2:]).all():
            return centre
    inset = half * (rng.uniform(0.1, 0.9) if rng.random() < 0.22 else 1) + rng.uniform(-2, 5)
    low, high = box[:2] + inset, box[2:] - inset
    return low + (high - low) * (rng.beta(0.6, 0.6), rng.beta(0.35, 0.8))


def _is_free(sheet: Sheet, centre: np.ndarray, half: np.ndarray) -> bool:
    (x0, y0), (x1, y1) = (centre - half).clip(0).astype(int), (centre + half).clip(0).astype(int)
    return not sheet.text[y0:y1, x0:x1].any()


def _paint(image: np.ndarray, coverage: np.ndarray, colour: int | tuple[int, ...], strength: float = 1) -> None:
    if coverage.size:
        alpha = coverage * np.float32(strength / 255)
        solid = np.empty_like(image)
        cv2.rectangle(solid, (0, 0), solid.shape[1::-1], np.broadcast_to(colour, 3).tolist(), -1)
        image[:] = cv2.blendLinear(solid, image, alpha, 1 - alpha)


def _mark(sheet: Sheet, window: Window, mask: np.ndarray, label: int) -> None:
    put(sheet.picture.classes[window], np.full(mask.shape, label, np.uint8), mask)
    put(sheet.picture.nearness[window], np.full(mask.shape, np.nan, np.float32), mask)
