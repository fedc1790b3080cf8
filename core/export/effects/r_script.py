"""The same model in R, with ordinal and emmeans, on the file of ratings that we write."""

import json

import pandas as pd

from ...analysis.effects.coding import Block, CodedModel
from ...analysis.effects.result import Effects
from ...settings.effects_formula import Variable, label

# Words that R's formulas can't take as a column's name
RESERVED = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE"}
RESERVED |= {"FALSE", "NULL", "Inf", "NaN", "NA"}
_FUNCTIONS = {"": "{}", "center": "{0} - mean({0})", "scale": "c(scale({}))", "log": "log({})"}


def trial_table(effects: Effects) -> pd.DataFrame:
    """The ratings that were fitted. `category` is each one's place on the scale, from 1."""
    ratings, rows = effects.ratings, effects.ratings.participant.argsort(kind="stable")
    columns = dict(ratings.participants.iloc[ratings.participant].reset_index(drop=True).items())
    columns |= dict(ratings.items.iloc[ratings.item].reset_index(drop=True).items())
    columns |= dict(() if ratings.columns is None else ratings.columns.items())
    table = pd.DataFrame(columns | {ratings.name: ratings.value})
    table.insert(table.shape[1], _free("category", set(table)), ratings.category + 1)
    return table.iloc[rows].reset_index(drop=True)


def r_script(effects: Effects, file: str) -> str:
    """Users' text stands only in strings. Columns are read by place, and get plain names."""
    model, columns = effects.fit.model, list(trial_table(effects))
    taken: set[str] = set()

    def named(text: str) -> str:
        word = "".join(c if c.isascii() and c.isalnum() else "_" for c in text).strip("_")
        taken.add(name := _free(word if word[:1].isalpha() else f"x{word}", taken | RESERVED))
        return name

    def column(name: str) -> str:
        return f"trials[[{columns.index(name) + 1}]]"

    response, k = named(model.formula.response), (model.responses.positions + 1).tolist()
    names = {variable: named(variable.label) for variable in model.variables.values}
    factors = {name: named(name) for name in model.formula.factors}
    made = {response: f"ordered({column(columns[-1])}, c({', '.join(map(str, k))}))"}
    made |= {names[x]: _variable(x, column(x.column), model) for x in names}
    made |= {own: f"factor({column(name)})" for name, own in factors.items()}
    lines = [
        "library(ordinal)",
        'options(contrasts = c("contr.sum", "contr.poly"))',
        f'trials <- read.csv({_string(file)}, colClasses = "character", encoding = "UTF-8",',
        "                   na.strings = character(), check.names = FALSE)",
        "d <- data.frame(",
        ",\n".join(f"  {name} = {value}" for name, value in made.items()),
        ")",
    ]

    def term(block: Block) -> str:
        return ":".join(names[variable] for variable in block.term)

    right = [term(block) for block in model.fixed]
    for group in model.random:
        slopes = [term(block) for block in group.blocks if block.term]
        if slopes and not group.part.correlated:  # R would give a lone category an effect a level
            own, lower = named(f"slope {label(group.blocks[0].term)}"), slopes[0].replace(":", "*")
            lines.append(f"x <- model.matrix(~ {lower}, d)")
            lines.append(f'd${own} <- x[, attr(x, "assign") == max(attr(x, "assign"))]')
            slopes = [own]
        effects_text = " + ".join(["0" if group.blocks[0].term else "1", *slopes])
        right.append(f"({effects_text} | {':'.join(factors[x] for x in group.part.factor)})")
    arguments = [f"{response} ~ {' + '.join(right)}", "data = d", f'link = "{model.link}"']
    arguments += [f'threshold = "{model.thresholds}"'] * (model.thresholds != "flexible")
    if model.random:
        arguments.append("control = clmm.control(iter.max = 1000, eval.max = 2000)")
    if model.spread and model.random:
        lines.append(
            "# clmm can't let conditions differ in spread, so this is the model without it."
        )
    elif model.spread:
        arguments.append(f"scale = ~ {' + '.join(map(term, model.scale))}")
    call = ",\n".join(f"  {argument}" for argument in arguments)
    lines += [f"fit <- {'clmm' if model.random else 'clm'}(\n{call}\n)", "summary(fit)"]
    if model.categories:
        by = " * ".join(names[variable] for variable in model.categories)
        lines.append(f'emmeans::emmeans(fit, ~ {by}, mode = "latent")')
    return "\n".join(lines) + "\n"


def _variable(variable: Variable, column: str, model: CodedModel) -> str:
    if variable not in model.variables.levels:
        return _FUNCTIONS[variable.function].format(f"as.numeric({column})")
    levels = model.variables.levels[variable]
    if not isinstance(model.variables.frame[variable.column].dtype, pd.CategoricalDtype):
        return f"factor(as.numeric({column}))"
    if any(level.lstrip().startswith(tuple("=+-@")) for level in levels):
        column = f'sub("^\'(?=\\\\s*[-=+@])", "", {column}, perl = TRUE)'  # see tables.csv_bytes
    return f"factor({column}, c({', '.join(map(_string, levels))}))"


def _string(text: str) -> str:
    """R reads JSON's escapes."""
    return json.dumps(text, ensure_ascii=False)


def _free(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name
