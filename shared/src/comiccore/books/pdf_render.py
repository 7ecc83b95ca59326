"""Draw a PDF page on the pixel grid of its scan.

Extracting the scan would lose masks, rotation, and any lettering over it. Drawing the page so that one pixel of the
scan lands on one pixel of the output keeps all of those, and resamples nothing.
"""

from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

_POINTS_PER_INCH = 72
_PRINT_DPI, _MAX_SHORT_SIDE = 300, 2560
_BACKDROP_DPI = 70
"""Lettering over an image coarser than this would be illegible at the image's resolution."""
_INSET = 0.2
"""Pixels. PDFium rounds an image's edges outwards, so the least rounding error would stretch it by a pixel."""

Box = tuple[float, float, float, float]


class Plan(NamedTuple):
    """Output pixel = point on the upright page x ``scale`` - ``origin``, each (x, y) from the top left."""

    size: tuple[int, int]
    scale: tuple[float, float]
    origin: tuple[float, float]
    images: list[pdfium.PdfImage]


class _Placed(NamedTuple):
    box: Box
    pixels: tuple[int, int]
    """Across and down the upright page."""


def plan_page(page: pdfium.PdfPage) -> Plan:
    """Choose the size and grid of the output, without decoding any image."""
    width, height = page.get_size()
    drawn = [item for item in page.get_objects() if _is_drawn(item)]
    images = [item for item in drawn if isinstance(item, pdfium.PdfImage)]
    placed = [place for image in images if (place := _place(image, page))]
    only_images = len(placed) == len(drawn) and not _has_drawn_annotations(page)
    scale = min(_PRINT_DPI / _POINTS_PER_INCH, _MAX_SHORT_SIDE / min(width, height))
    rendered = Plan((max(1, round(width * scale)), max(1, round(height * scale))), (scale, scale), (0, 0), images)
    if not placed:
        return rendered

    (left, top, right, bottom), pixels = max(placed, key=lambda place: place.pixels[0] * place.pixels[1])
    across, down = pixels[0] / (right - left), pixels[1] / (bottom - top)
    if abs(across / down - 1) > 0.02 and min(pixels) > 1:  # Its pixels are not square, as in a fax.
        across = down = max(across, down)
    lefts, tops, rights, bottoms = zip(*(place.box for place in placed), strict=True)
    covered = max(0, min(lefts)), max(0, min(tops)), min(width, max(rights)), min(height, max(bottoms))
    span = max((covered[2] - covered[0]) / width, (covered[3] - covered[1]) / height)
    alone = only_images and len(placed) == 1
    # A logo that is small on the page sets no grid, however fine it is.
    dominant = (right - left) * (bottom - top) >= width * height / 4 or across <= 2 * scale
    if span < 0.5 or not (alone or (dominant and across * _POINTS_PER_INCH >= _BACKDROP_DPI)):
        return rendered
    view = covered if alone else (0, 0, width, height)
    x0, x1 = (round((x - left) * across) for x in view[::2])
    y0, y1 = (round((y - top) * down) for y in view[1::2])
    if x1 <= x0 or y1 <= y0:
        return rendered
    return Plan((x1 - x0, y1 - y0), (across, down), (left * across + x0, top * down + y0), images)


def render_page(page: pdfium.PdfPage, plan: Plan) -> Image.Image:
    """Draw the page on white, in mode RGB. This moves the images of ``page``, which cannot be planned again."""
    for image in plan.images:
        x, y = (_INSET / side for side in image.get_px_size())
        image.set_matrix(pdfium.PdfMatrix(1 - 2 * x, 0, 0, 1 - 2 * y, x, y).multiply(image.get_matrix()))
    matrix = raw.FS_MATRIX(plan.scale[0], 0, 0, plan.scale[1], -plan.origin[0], -plan.origin[1])
    with closing(pdfium.PdfBitmap.new_native(*plan.size, raw.FPDFBitmap_BGR)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *plan.size)
        clip = raw.FS_RECTF(0, 0, *plan.size)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, raw.FPDF_ANNOT)
        return bitmap.to_pil()


def _is_drawn(item: pdfium.PdfObject) -> bool:
    """Not a group, whose members are listed by themselves, and not the hidden text that OCR leaves."""
    if item.type == raw.FPDF_PAGEOBJ_TEXT:
        return raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return item.type != raw.FPDF_PAGEOBJ_FORM


def _has_drawn_annotations(page: pdfium.PdfPage) -> bool:
    kinds = set()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kinds.add(raw.FPDFAnnot_GetSubtype(annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    return bool(kinds - {raw.FPDF_ANNOT_LINK})


def _place(image: pdfium.PdfImage, page: pdfium.PdfPage) -> _Placed | None:
    """Where an image lies on the upright page, or None if it is slanted or has no area."""
    matrix, group = image.get_matrix(), image.container
    while group is not None:
        matrix, group = matrix.multiply(group.get_matrix()), group.container
    left, bottom, right, top = page.get_bbox()
    upright = {
        0: (1, 0, 0, -1, -left, top),
        90: (0, 1, 1, 0, -bottom, -left),
        180: (-1, 0, 0, 1, right, -bottom),
        270: (0, -1, -1, 0, top, right),
    }
    matrix = matrix.multiply(pdfium.PdfMatrix(*upright[page.get_rotation()]))
    straight, turned = abs(matrix.a) + abs(matrix.d), abs(matrix.b) + abs(matrix.c)
    box, pixels = matrix.on_rect(0, 0, 1, 1), image.get_px_size()
    if min(straight, turned) > 1e-4 * max(straight, turned) or min(box[2] - box[0], box[3] - box[1], *pixels) <= 0:
        return None
    return _Placed(box, pixels if straight > turned else pixels[::-1])
