"""Small experiments of many kinds, and a script that has R's ordinal and emmeans analyse them.

python tests/reference/effects_designs.py RSCRIPT [NAME...]

R runs the script that we export, so a match also shows that this script fits the same model.
"""

import json
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from likertnorms.core.simulation.effects import latin_square, varying

RESULTS = Path(__file__).with_name("effects_clmm.json")
FIVE = (-1.3, -0.4, 0.3, 1.2)
BOTH = "(1 + a | participant) + (1 + a | item)"
DESIGNS = {
    "one_factor": {"predictor": "a"},
    "mixed": {"predictor": ["group", "kind"], "link": "cloglog"},
    "number": {"predictor": ["group", "frequency"], "interact": "group:frequency"},
    "loglog": {"formula": f"rating ~ a + b + {BOTH}", "link": "loglog"},
    "cauchit": {"formula": "rating ~ a*b + (1 | participant)", "link": "cauchit"},
    "binary": {"formula": f"rating ~ a*b + {BOTH}", "link": "logit"},
    "symmetric": {"formula": f"rating ~ a*c + {BOTH}", "thresholds": "symmetric"},
    "equidistant": {"formula": f"rating ~ a + order + {BOTH}", "thresholds": "equidistant"},
    "nested": {"formula": "rating ~ a*group + (1 | school/participant) + (1 | item)"},
    "nested_fixed": {"formula": "rating ~ a/c + (1 | participant) + (1 | item)"},
    "three_way": {"formula": "rating ~ a*b*group + (1 + a | participant) + (1 | item)"},
    "uncorrelated": {"formula": "rating ~ a + c + (1 + a + c || participant) + (1 | item)"},
    "no_intercept": {"formula": "rating ~ a + scale(order) + (0 + a | participant)"},
    "missing": {"formula": f"rating ~ a*b + log(frequency) + {BOTH}"},
    "no_items": {"predictor": "a"},
    "one_each": {"predictor": ["a", "c"]},
    "spread": {"predictor": ["a", "b"], "spread": "unequal"},
}
_R = """
source("model_rating.R")
library(emmeans)
parts <- list(log_likelihood = c(logLik(fit)), thresholds = unname(c(fit$Theta)),
  coefficients = unname(fit$beta), gradient = max(abs(fit$gradient)))
parts$se <- tryCatch(unname(sqrt(diag(vcov(fit)))[length(fit$alpha) + seq_along(fit$beta)]),
  error = function(e) NULL)
parts$log_sd <- unname(fit$zeta)
if (!is.null(parts$se) && is.null(fit$zeta)) {
  means <- emmeans(fit, rev(categories), mode = "latent", nesting = NULL)
  parts$latent <- summary(means)[c("emmean", "SE")]
  typical <- emmeans(fit, rev(categories), mode = "mean.class", nesting = NULL)
  parts$typical <- summary(typical)$mean.class
  first <- categories[1]
  kept <- c("estimate", "SE", "p.value")
  parts$overall <- summary(pairs(emmeans(means, first)), adjust = "holm")[kept]
  if (length(categories) > 1) parts$simple <- summary(
    pairs(emmeans(means, first, by = categories[2])), by = NULL, adjust = "holm")[kept]
}
jsonlite::write_json(parts, "results.json", digits = 7, dataframe = "columns", auto_unbox = FALSE)
"""


def design(name):
    """The ratings, and the keywords of fit_effects."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    frame = latin_square(24, 24, a=("new", "old"), b=("long", "short"), c=("hi", "lo", "mid"))
    rater, item = (pd.factorize(frame[role])[0] for role in ("participant", "item"))
    frame["group"] = np.array(["L1", "L2"])[rater // 12]
    frame["school"] = np.array(list("ABCDEF"))[rater // 4]
    frame["kind"] = np.array(["noun", "verb"])[item // 12]
    frame["frequency"] = rng.lognormal(1, 0.5, 24).round(2)[item]
    frame["order"] = rng.permuted(np.tile(np.arange(1, 25), (24, 1)), axis=1).ravel()
    a, b, c, c2, group, kind = (
        np.where(frame[column] == level, 1.0, -1.0)
        for column, level in zip(
            ["a", "b", "c", "c", "group", "kind"],
            ["new", "long", "hi", "lo", "L1", "noun"],
            strict=True,
        )
    )
    ones, frequency = np.ones(len(frame)), frame["frequency"].to_numpy() - 3
    latent = 0.3 * a - 0.2 * b + 0.15 * a * b + 0.2 * c + 0.2 * group + 0.1 * frequency
    columns = np.column_stack([ones, a, b, a * b, c, c2, kind, frequency])
    latent += varying(rng, rater, columns, (0.7, 0.4, 0.3, 0.3, 0.3, 0.3, 0.3, 0.2))
    columns = np.column_stack([ones, a, b, a * b, c, c2, group])
    latent += varying(rng, item, columns, (0.5, 0.4, 0.3, 0.3, 0.3, 0.3, 0.3))
    latent += varying(rng, frame["school"], ones[:, None], [0.7])
    latent += rng.normal(size=len(frame)) * np.exp(0.4 * a * (name == "spread"))
    frame["rating"] = (
        np.searchsorted([0.2] if name == "binary" else 1.4 * np.array(FIVE), latent) + 1
    )
    options = {"spread": "equal", "duplicates": "keep"} | DESIGNS[name]
    if name == "missing":
        frame = frame[rng.random(len(frame)) < 0.7]
    if name == "no_items":
        frame, options["item"] = frame.drop(columns="item"), "(none)"
    if name in ("one_each", "spread"):
        frame = frame[["a", "b", "c", "rating"]]
        options |= {"item": "(none)", "participant": "(row)"}
    return frame, options


def _in_r(name, rscript):
    from likertnorms.core.export.effects.files import dimension_files
    from likertnorms.core.runs.effects import fit_effects

    frame, options = design(name)
    effects = fit_effects(frame, **options)
    categories = ", ".join(f'"{x.label}"' for x in effects.fit.model.categories)
    with tempfile.TemporaryDirectory() as folder:
        for file in dimension_files(effects, "rating"):
            Path(folder, file.name).write_bytes(file.to_bytes())
        Path(folder, "compare.R").write_text(f"categories <- c({categories})" + _R)
        subprocess.run([rscript, "compare.R"], cwd=folder, check=True)
        results = json.loads(Path(folder, "results.json").read_text())
    return {"formula": effects.formula, "rating_sum": int(frame["rating"].sum())} | results


if __name__ == "__main__":
    stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for name in sys.argv[2:] or DESIGNS:
        stored[name] = _in_r(name, sys.argv[1])
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in stored.items())
        RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
