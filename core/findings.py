"""What we tell users, as data: a code, its fields and its remedies.

A finding is put into words only where it is shown, because each interface has its own name for a
setting: a flag in the command, a control in the app and a keyword in the library. The anonymiser
and the app read a finding's code and fields, and never its English.

A template is a constant in the syntax of `str.format`, with these formats added:

    {column:name}             a user's text, quoted and shortened: 'Q1'
    {columns:names}           'a', 'b' and 'c'; `names 3 or` shows three at most, joined by 'or'
    {words:list}              the same, without quotation marks
    {n:count rating}          1 rating, 2,704 ratings; `count person/people` for other plurals
    {n:is/are}                the first form if n is 1, and otherwise the second
    {r:signed}                −0.25
    {option.sheet}            the setting `sheet`, as this interface calls it
    {given:options}           several settings: their names, or a mapping to their values

A field may itself be a `Phrase`, or a list of them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import Formatter
from typing import Any, Self

from .words import counted, listed, quoted, signed

# An interface's words for a setting and, unless it is None, the setting's value.
SettingName = Callable[[str, Any], str]


def keyword(setting: str, value: Any = None) -> str:
    """A setting as the library's users type it."""
    return f"`{setting}`" if value is None else f"`{setting}={value!r}`"


@dataclass(frozen=True)
class Phrase:
    """A template with the values that fill it."""

    template: str
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def worded(self, setting_name: SettingName) -> str:
        return _Wording(setting_name).vformat(self.template, (), self.fields)

    @property
    def text(self) -> str:
        """The library's wording."""
        return self.worded(keyword)

    def __str__(self) -> str:
        return self.text

    def with_texts(self, change: Callable[[str], str]) -> Self:
        """A copy with every text among the fields changed, as when IDs are hidden."""

        def changed(value: Any) -> Any:
            if isinstance(value, Phrase):
                return value.with_texts(change)
            if isinstance(value, tuple):
                return tuple(map(changed, value))
            return change(value) if isinstance(value, str) else value

        return replace(self, fields={name: changed(value) for name, value in self.fields.items()})


@dataclass(frozen=True)
class Remedy:
    """A change of settings that answers a finding: a button, some flags or some keywords."""

    label: str
    change: Mapping[str, Any] = field(hash=False)


@dataclass(frozen=True, kw_only=True, repr=False)
class Finding(Phrase):
    """A note, a caution, or the question or refusal that an error carries."""

    code: str
    caution: bool = False  # whether it bears on what the user may conclude
    remedies: tuple[Remedy, ...] = ()
    asks: str | None = None  # the setting that the user must supply, where no remedy can guess it

    def about(self, subject: str) -> Self:
        """The same finding, headed by the file or dimension that it concerns."""
        fields = {"subject": subject, "finding": Phrase(self.template, self.fields)}
        return replace(self, template="{subject}: {finding}", fields=fields)

    def __repr__(self) -> str:
        return f"<{'Caution' if self.caution else 'Note'} {self.code}: {self.text}>"


def phrase(template: str, /, **fields: Any) -> Phrase:
    return Phrase(template, _frozen(fields))


def note(code: str, template: str, /, **fields: Any) -> Finding:
    """Something that the user should know."""
    return Finding(template, _frozen(fields), code=code)


def caution(code: str, template: str, /, **fields: Any) -> Finding:
    """Something that bears on what the user may conclude."""
    return Finding(template, _frozen(fields), code=code, caution=True)


class UserError(Exception):
    """A failure whose message says what happened and what to do next."""

    def __init__(
        self,
        code: str,
        template: str,
        /,
        *,
        remedies: Sequence[Remedy] = (),
        asks: str | None = None,
        **fields: Any,
    ):
        super().__init__(code)
        self.finding = Finding(
            template, _frozen(fields), code=code, remedies=tuple(remedies), asks=asks
        )
        for remedy in remedies:  # Python prints these below the message, for the library's users
            keywords = ", ".join(f"{name}={value!r}" for name, value in remedy.change.items())
            self.add_note(f"{remedy.label}: {keywords}")

    def __reduce__(self) -> tuple[Any, ...]:
        """An error crosses between processes as its finding, without being built again."""
        return type(self).__new__, (type(self), *self.args), vars(self)

    @property
    def code(self) -> str:
        return self.finding.code

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        return self.finding.remedies

    @property
    def asks(self) -> str | None:
        return self.finding.asks

    def amend(self, **changes: Any) -> None:
        """Change parts of the finding, where a caller knows more than the code that raised it."""
        self.finding = replace(self.finding, **changes)

    def __str__(self) -> str:
        return self.finding.text


class InputError(UserError, ValueError):
    """The data or the settings can't be used as they are.

    Attributes
    ----------
    code : str
        The kind of problem, such as "no_such_column".
    remedies : tuple of Remedy
        Possible answers. Each has a `label`, and a `change` that holds keywords to call again with.
    asks : str or None
        The keyword to supply, where no remedy can guess its value.

    Examples
    --------
    >>> from likertnorms.core import InputError, fit_norms
    >>> try:
    ...     fit_norms("ratings.csv", rating="ratnig")
    ... except InputError as error:
    ...     print(error.remedies[0].change)
    {'rating': 'rating'}
    """


class FitError(UserError, RuntimeError):
    """The model didn't converge, so there is no result.

    Attributes
    ----------
    code : str
        The kind of failure.
    remedies : tuple of Remedy
        Simpler models that may converge, each with its keywords in `change`.

    Examples
    --------
    >>> from likertnorms.core import FitError, fit_norms
    >>> try:
    ...     norms = fit_norms("ratings.csv", link="cauchit")
    ... except FitError as error:
    ...     norms = fit_norms("ratings.csv", **error.remedies[0].change)
    """


def _frozen(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(x) if isinstance(x, list) else x for name, x in fields.items()}


class _Wording(Formatter):
    """Fills a template, with the formats that this module's docstring lists."""

    def __init__(self, setting_name: SettingName):
        self.setting_name = setting_name

    def get_field(self, name: str, args: Sequence[Any], fields: Mapping[str, Any]) -> Any:
        if name.startswith("option."):
            return self.setting_name(name.removeprefix("option."), None), name
        return super().get_field(name, args, fields)

    def format_field(self, value: Any, spec: str) -> str:
        if isinstance(value, Phrase):
            return value.worded(self.setting_name)
        kind, _, rest = spec.partition(" ")
        if kind in ("names", "list", "options"):
            return self._listed(value, kind, rest.split())
        if kind == "count":
            return counted(value, *rest.split("/"))
        if "/" in spec:
            return spec.split("/")[int(value != 1)]
        if kind == "name":
            return quoted(value)
        return signed(value) if kind == "signed" else format(value, spec)

    def _listed(self, values: Any, kind: str, how: Sequence[str]) -> str:
        most = next((int(word) for word in how if word.isdigit()), 5)
        if kind == "options":
            given = values if isinstance(values, Mapping) else dict.fromkeys(values)
            words = [self.setting_name(name, value) for name, value in given.items()]
        else:
            each = "name" if kind == "names" else ""
            words = [*(self.format_field(x, each) for x in values[:most]), *values[most:]]
        return listed(words, most, "or" if "or" in how else "and")
