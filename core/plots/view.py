"""What a figure should pick out, and how wide it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class View:
    """What is selected, as row numbers of the result's tables, and how much room there is."""

    items: tuple[int, ...] = ()
    participants: tuple[int, ...] = ()
    width: float = 7.0  # inches: a journal's two columns


WHOLE = View()
