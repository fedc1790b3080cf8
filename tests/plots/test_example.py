import numpy as np

from likertnorms.core import fit_norms
from likertnorms.core.simulation.example import (
    EXAMPLE_ABOUT,
    EXAMPLE_NAME,
    example_csv,
    example_frame,
)


def test_the_example_is_what_it_says():
    frame = example_frame()
    assert "simulated" in EXAMPLE_ABOUT
    assert "simulated" in EXAMPLE_NAME
    assert f"{frame['item'].nunique()} words" in EXAMPLE_ABOUT
    assert f"{frame['participant'].nunique()} made-up raters" in EXAMPLE_ABOUT
    assert not frame.duplicated(["participant", "item"]).any()
    assert example_csv() == example_csv()


def test_the_arch_is_in_the_raw_sds_and_not_in_the_latent(tmp_path):
    (path := tmp_path / EXAMPLE_NAME).write_bytes(example_csv())
    norms = fit_norms(path, model="unequal-variance")
    items = norms.items.set_index("item")
    from_middle = (items["M"] - 4) ** 2
    assert np.corrcoef(from_middle, items["SD"])[0, 1] < -0.8
    assert abs(np.corrcoef(from_middle, items["latent_SD"])[0, 1]) < 0.4
    assert norms.fit.sds_told_apart
    assert items.loc["hammer", "latent_M"] > items.loc["essence", "latent_M"] + 3
