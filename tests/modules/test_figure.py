import io
from base64 import b64decode

import numpy as np
import pytest
from matplotlib.image import imread

from likertnorms.core.plots.style import Points, new_figure
from likertnorms.core.plots.view import View
from likertnorms.modules.figure import NOT_DRAWN, screen_image


def red_dots(points, view):
    figure, (_, ax) = new_figure(view, panels=2)
    ax.plot(*points, "o", color="red", markersize=3)
    ax.set(xlabel="A label that moves the axes", xlim=(0, 10))
    figure.clickable.append(Points(ax, "items", *points))
    return figure


@pytest.mark.parametrize(("width", "density"), [(3.4, 2), (7.5, 1), (6.1, 1.25)])
def test_the_overlay_is_told_where_the_image_has_each_point(width, density):
    points = np.array([[1, 4, np.nan, 9, 10.2], [5, -2, 0, 7, 1]])
    drawn = screen_image(red_dots, points, View(width=width), density)
    image = imread(io.BytesIO(b64decode(drawn["src"].partition(",")[2])))
    places = np.frombuffer(b64decode(drawn["layers"][0]["xy"]), "<u2").reshape(-1, 2)

    assert (places[[2, 4]] == NOT_DRAWN).all()  # no value, and beyond the axes
    for x, y in places[[0, 1, 3]] / NOT_DRAWN:
        pixel = image[int((1 - y) * image.shape[0]), int(x * image.shape[1])]
        assert pixel[:3] == pytest.approx([1, 0, 0], abs=0.05)
