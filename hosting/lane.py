"""A fair queue for a fixed number of places."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field

from . import policy


@dataclass(eq=False)
class Ticket:
    visitor: str
    admitted: asyncio.Event = field(default_factory=asyncio.Event)


class Lane:
    """Visitors take turns: everyone's first job goes before anyone's second."""

    def __init__(self) -> None:
        self.running: list[Ticket] = []
        self.waiting: list[Ticket] = []

    def join(self, visitor: str) -> Ticket:
        self.waiting.append(ticket := Ticket(visitor))
        self._admit()
        return ticket

    def leave(self, ticket: Ticket) -> None:
        (self.running if ticket.admitted.is_set() else self.waiting).remove(ticket)
        # Having had a turn, this visitor goes behind the others.
        self.waiting.sort(key=lambda other: other.visitor == ticket.visitor)
        self._admit()

    def place(self, ticket: Ticket) -> int:
        return list(self._turns()).index(ticket) + 1

    def _turns(self) -> dict[Ticket, int]:
        """The waiting tickets in order, each with the number of its visitor's jobs before it."""
        jobs = Counter(ticket.visitor for ticket in self.running)
        turns = {}
        for ticket in self.waiting:
            turns[ticket] = jobs[ticket.visitor]
            jobs[ticket.visitor] += 1
        return dict(sorted(turns.items(), key=lambda pair: pair[1]))

    def _admit(self) -> None:
        allowed = policy.current()
        for ticket, turn in self._turns().items():
            if len(self.running) >= allowed.jobs or turn >= allowed.jobs_per_visitor:
                break
            self.waiting.remove(ticket)
            self.running.append(ticket)
            ticket.admitted.set()
