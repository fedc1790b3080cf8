"""Numbers, lists and users' text as they stand in a sentence."""

from collections.abc import Sequence


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """'1 item', '2,704 items'."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(names: Sequence[object], most: int = 5, last: str = "and") -> str:
    """'a, b and c', or 'a, b and 12 more'."""
    words = [str(name) for name in names[:most]]
    if len(names) > most:
        words.append(f"{len(names) - most:,} more")
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def signed(value: float, decimals: int = 2) -> str:
    """A number for people to read, with a true minus sign and no −0.00."""
    return f"{value:z,.{decimals}f}".replace("-", "−")


def quoted(text: str) -> str:
    """A user's text inside a message."""
    text = " ".join(text.split())
    return f"'{text if len(text) <= 60 else text[:59] + '…'}'"
