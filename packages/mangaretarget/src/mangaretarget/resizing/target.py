"""What size the user asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

from .._core.errors import InputError
from .._core.screens import MAX_PIXELS, Fit, Size, fit, parse_size, screen_size

SCALES = (0.05, 4.0)


@dataclass(frozen=True)
class Target:
    """Exactly one of `scale`, `size` and `screen`. The arguments are those of `mangaretarget.resize`."""

    scale: float | None = None
    size: tuple[int, int] | str | None = None
    screen: str | None = None
    stretch: bool = False

    def __post_init__(self) -> None:
        if sum(choice is not None for choice in (self.scale, self.size, self.screen)) != 1:
            raise InputError("give exactly one of scale, size and screen")
        if self.scale is None:
            self._box()
        elif not isinstance(self.scale, Real):
            raise InputError(f"scale must be a number, not {self.scale!r}; give a box as size=(width, height)")
        elif not SCALES[0] <= self.scale <= SCALES[1]:
            raise InputError(f"scale {self.scale:g} is not between {SCALES[0]:g} and {SCALES[1]:g}")
        elif self.stretch:
            raise InputError("stretch fills a box, so it needs a size or a screen and not a scale")

    def fit(self, page: tuple[int, int]) -> Fit:
        """Where a page of this (width, height) ends up."""
        if self.scale is None:
            found = fit(page, self._box(), stretch=self.stretch)
            size = found.size
        else:
            size = Size(*(max(1, round(side * self.scale)) for side in page))
        if size.width * size.height > MAX_PIXELS:
            limit = f"the limit of {MAX_PIXELS // 10**6} megapixels a page"
            raise InputError(f"the result would be {size.width}x{size.height}, over {limit}")
        return Fit(size, size, (0, 0)) if self.screen is None else found

    def _box(self) -> Size:
        if self.screen is not None:
            return screen_size(self.screen)
        pair = isinstance(self.size, Iterable) and not isinstance(self.size, str)
        return parse_size("x".join(map(str, self.size)) if pair else str(self.size))  # type: ignore[arg-type]
