"""Which items the groups of raters rate differently, and by how much the groups differ overall."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.layout.headings import rename_clashes
from ..verdict import Verdict, verdict
from .result import Norms


@dataclass(frozen=True, repr=False)
class GroupDifferences:
    table: pd.DataFrame  # a row for each pair of groups and item whose interval excludes zero
    verdicts: list[Verdict]  # one for each pair

    def __repr__(self) -> str:
        return "\n".join(one.headline for one in self.verdicts)


def group_differences(norms: Norms) -> GroupDifferences | None:
    if (groups := norms.fit.groups) is None:
        return None
    anchoring = getattr(norms, "anchoring", None)
    unit, names = (
        anchoring.line.slope if anchoring else 1.0,
        np.array(norms.ratings.item_names(), object),
    )
    tables, verdicts = [], []
    for k, ((g, h), pair) in enumerate(zip(groups.pairs, groups.pair_names, strict=True)):
        ends = ("", "_se", "_lower", "_upper")
        own = pd.DataFrame({f"difference{x}": norms.items[f"difference_{pair}{x}"] for x in ends})
        rated = own["difference"].notna()
        own = own[(own["difference_lower"] > 0) | (own["difference_upper"] < 0)]
        own = own.sort_values("difference", key=lambda x: -x.abs(), kind="stable")
        own.insert(0, "first", groups.names[g])
        own.insert(1, "second", groups.names[h])
        tables.append(rename_clashes(norms.ratings.items, own).loc[own.index].join(own))

        overall, size = "", {}
        if groups.overall is not None:
            whole = groups.overall[k]
            size = {
                name: unit * float(getattr(whole, name)) for name in ("value", "lower", "upper")
            }
            overall = (
                (
                    "Overall, {first:name} and {second:name} can't be told apart: the difference is"
                    if size["lower"] < 0 < size["upper"]
                    else "Overall, {first:name} rates {higher:higher/lower} than {second:name}: "
                    "the difference is"
                )
                + " {value:signed} on the latent scale ({level:g}%: {lower:signed} to "
                "{upper:signed})."
            )
        verdicts.append(
            verdict(
                "Groups",
                "group_difference",
                "info",
                "{first:name} and {second:name} differ on {k:,} of {n:count item}.",
                overall,
                "An item counts if its interval excludes zero; {up:,} {up:is/are} higher for "
                "{first:name}. The largest differences are on {largest:names}."
                if len(own)
                else "",
                first=groups.names[g],
                second=groups.names[h],
                k=len(own),
                n=int(rated.sum()),
                up=int((own["difference"] > 0).sum()),
                largest=names[own.index[:5]].tolist(),
                higher=size.get("value", 0) > 0,
                level=100 * norms.settings.level,
                **size,
            )
        )
    return GroupDifferences(pd.concat(tables, ignore_index=True), verdicts)
