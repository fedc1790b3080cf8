"""A finding that judges one topic: its conclusion first, and then the grounds."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from ..findings import Finding, Phrase, phrase

Kind = Literal["good", "info", "caution"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict(Finding):
    topic: str
    kind: Kind
    conclusion: str  # the part of the template that comes before the grounds

    @property
    def headline(self) -> str:
        return Phrase(self.conclusion, self.fields).text

    @property
    def detail(self) -> str:
        return self.text.removeprefix(self.headline).strip()

    def about(self, subject: str) -> Self:
        template, conclusion = ("{subject}: " + part for part in (self.template, self.conclusion))
        fields = {**self.fields, "subject": subject}
        return replace(self, template=template, conclusion=conclusion, fields=fields)


def verdict(topic: str, code: str, kind: Kind, /, *sentences: str, **fields: Any) -> Verdict:
    """The sentences are templates. The first is the conclusion, and empty ones are skipped."""
    whole = phrase(" ".join(filter(None, sentences)), **fields)
    finding = Finding(whole.template, whole.fields, code=code, caution=kind == "caution")
    return Verdict(**vars(finding), topic=topic, kind=kind, conclusion=sentences[0])
