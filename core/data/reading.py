"""From files or a data frame to a study's validated ratings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..settings import Settings
from .ratings import Account, Ratings, Scale, Study

Source = pd.DataFrame | str | Path | Sequence[str | Path]


def read_study(source: Source, settings: Settings) -> Study:
    """Read a long table of whole-number ratings."""
    if isinstance(source, pd.DataFrame):
        frame, files = source, ()
    else:
        paths = [source] if isinstance(source, str | Path) else source
        frame = pd.concat(
            pd.read_csv(p, sep="\t" if ".tsv" in str(p) else ",", dtype=str, keep_default_na=False)
            for p in paths
        )
        files = tuple(Path(p).name for p in paths)
    settings = settings.changed(
        participant=settings.participant or "participant",
        item=settings.item or "item",
        rating=settings.rating or "rating",
    )
    ids = frame[[settings.participant, *settings.item]].astype(str)
    item = ids.groupby(list(settings.item), sort=False).ngroup().to_numpy()
    participant, names = pd.factorize(ids[settings.participant])
    items = ids[list(settings.item)].drop_duplicates().reset_index(drop=True)
    dimensions = []
    for name in settings.rating:
        value = frame[name].astype(float).to_numpy()
        values, category = np.unique(value, return_inverse=True)
        dimensions.append(
            Ratings(
                name=name,
                scale=Scale(tuple(values.tolist()), tuple(f"{v:g}" for v in values)),
                item=item,
                participant=participant,
                category=category,
                value=value,
                items=items,
                item_details=pd.DataFrame(index=items.index),
                participants=pd.DataFrame({settings.participant: names}),
                account=Account(len(frame)),
            )
        )
    return Study(tuple(dimensions), settings, files)
