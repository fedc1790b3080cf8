"""Which model gives the norms."""

from dataclasses import dataclass
from typing import Self

from .option import Options, option

MODELS = ("equal-variance", "unequal-variance", "person-thresholds", "item-thresholds")
LINKS = ("probit", "logit", "cloglog", "loglog", "cauchit")
STRUCTURES = ("flexible", "symmetric", "equidistant")
EFFECTS = ("both", "item", "participant", "none")
# The choices that are fixed under every model but equal-variance.
RICHER_MODELS_USE = {"link": "probit", "thresholds": "flexible", "effects": "both"}


@dataclass(frozen=True, kw_only=True)
class Model(Options):
    """The model"""

    model: str = option("equal-variance", "the model", choices=MODELS)
    link: str = option("probit", "the latent distribution", choices=LINKS)
    thresholds: str = option("flexible", "the thresholds' spacing", choices=STRUCTURES)
    effects: str = option("both", "which random effects to fit", choices=EFFECTS)
    group_thresholds: bool = option(False, "give each group of raters its own thresholds")
    plain: bool = option(False, "fit exactly the published model, and add nothing to it")
    borrow: tuple[str, ...] = option(
        (), "let items borrow strength from those alike in this column; repeats", "COL"
    )
    adjust: tuple[str, ...] = option(
        (), "take out the effect of this column, such as the trials' order; repeats", "COL"
    )
    compare: bool = option(False, "also compare models and links, on held-out ratings")

    def for_model(self, model: str) -> Self:
        """These settings under another model, less the choices that only equal-variance offers."""
        return self.changed(model=model, **({} if model == "equal-variance" else RICHER_MODELS_USE))
