"""The segmentation classes: COCO's 80 things and 53 kinds of stuff, in COCO's order, then comic text."""

_THINGS = (
    "person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, stop sign, "
    "parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, backpack, umbrella, "
    "handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat, baseball glove, skateboard, "
    "surfboard, tennis racket, bottle, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, orange, "
    "broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed, dining table, toilet, tv, "
    "laptop, mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, book, clock, vase, "
    "scissors, teddy bear, hair drier, toothbrush"
)
_STUFF = (
    "banner, blanket, bridge, cardboard, counter, curtain, door-stuff, floor-wood, flower, fruit, gravel, house, "
    "light, mirror-stuff, net, pillow, platform, playingfield, railroad, river, road, roof, sand, sea, shelf, snow, "
    "stairs, tent, towel, wall-brick, wall-stone, wall-tile, wall-wood, water-other, window-blind, window-other, "
    "tree-merged, fence-merged, ceiling-merged, sky-other-merged, cabinet-merged, table-merged, floor-other-merged, "
    "pavement-merged, mountain-merged, grass-merged, dirt-merged, paper-merged, food-other-merged, "
    "building-other-merged, rock-merged, wall-other-merged, rug-merged"
)

THINGS = tuple(_THINGS.split(", "))
STUFF = tuple(_STUFF.split(", "))
CLASSES = (*THINGS, *STUFF, "text")
INDEX = {name: index for index, name in enumerate(CLASSES)}

PERSON = INDEX["person"]
TEXT = INDEX["text"]
CHARACTERS = (PERSON, *range(INDEX["bird"], INDEX["giraffe"] + 1), INDEX["teddy bear"])
"""Classes that can act in a story. Retargeting never distorts them."""

# Label values for pixels whose class is only partly known.
NOT_TEXT = 252
NOT_PERSON = 253
ANY_STUFF = 254
IGNORE = 255

_SYNONYMS = {
    "aeroplane": "airplane", "motorbike": "motorcycle", "minibike": "motorcycle", "sofa": "couch", "rider": "person",
    "tvmonitor": "tv", "television receiver": "tv", "pottedplant": "potted plant", "diningtable": "dining table",
    "sidewalk": "pavement-merged", "earth": "dirt-merged", "vegetation": "tree-merged", "windowpane": "window-other",
    "speech balloon": "text", "caption": "text", "character": "person",
}  # fmt: skip
_BY_NAME = (
    {name.removesuffix("-merged").removesuffix("-other").removesuffix("-stuff"): index for name, index in INDEX.items()}
    | {synonym: INDEX[name] for synonym, name in _SYNONYMS.items()}
    | INDEX
)


def class_named(name: str) -> int | None:
    """Our class for another data set's or model's name, such as "Sky" or "sofa"."""
    return _BY_NAME.get(name.lower().split(",")[0].strip())
