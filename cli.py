"""The likertnorms command: turns options into settings, and calls the core."""

import argparse
import os
import sys
import time
from collections.abc import Sequence
from dataclasses import fields
from glob import glob
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from likertnorms.core import progress
from likertnorms.core.export.command import as_typed, shell_line
from likertnorms.core.findings import FitError, UserError
from likertnorms.core.limits import UNPACKED_MB, UPLOAD_MB
from likertnorms.core.settings import ScoreSettings, Settings, SimulationSettings
from likertnorms.core.settings.effects import EffectsSettings
from likertnorms.core.settings.option import Options, arguments, flag
from likertnorms.core.settings.saved import SETTINGS_HELP, settings_from

# For each command that writes results: its module in core/runs, its settings and what it does.
COMMANDS: dict[str, tuple[str, type[Options], str]] = {
    "norms": ("norms", Settings, "fit norms to a file of ratings"),
    "score": ("scores", ScoreSettings, "score a questionnaire free of response style"),
    "effects": ("effects", EffectsSettings, "estimate what moves the ratings"),
    "simulate": (
        "simulation",
        SimulationSettings,
        "repeat a simulated norming study or questionnaire",
    ),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = [as_typed(word) for word in (sys.argv[1:] if argv is None else argv)]
    given = build_parser().parse_args(words or ["app"])
    try:
        if given.command == "app":
            from likertnorms.hosting.server import serve

            serve(given.host, given.port, not given.no_browser, given.max_upload_mb)
        else:
            _write_results(given)
    except UserError as error:
        _say(_explained(error), error=True)
        return 1 if isinstance(error, FitError) else 2
    except MemoryError:
        _say("Error: this computer ran out of memory. Nothing was written.", error=True)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="likertnorms",
        description="Rating norms and questionnaire scores from ordinal mixed models. "
        "With no command, starts the app.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('likertnorms')}")
    commands = parser.add_subparsers(dest="command", required=True)
    app = commands.add_parser("app", help="start the app")
    app.add_argument("--host", default="127.0.0.1", help="default: this computer alone")
    app.add_argument("--port", type=int, metavar="N", help="default: a free one")
    app.add_argument("--no-browser", action="store_true", help="don't open a browser")
    app.add_argument(
        "--max-upload-mb",
        type=int,
        metavar="N",
        help=f"default: {UNPACKED_MB.most}, or {UPLOAD_MB.most} on a public host",
    )
    for name, (_, settings, purpose) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name != "simulate":
            command.add_argument("files", metavar="FILE", type=Path, nargs="+")
        command.add_argument(
            "--out", metavar="DIR", type=Path, action=_Once, required=True, help="for results"
        )
        command.add_argument("--settings", metavar="FILE", action=_Once, help=SETTINGS_HELP)
        _add_options(command, settings)
    return parser


class _Once(argparse.Action):
    """Keeping only the last of two values would silently drop the other."""

    def __call__(self, parser: Any, given: Any, value: Any, name: str | None = None) -> None:
        if getattr(given, self.dest, None) is not None:
            parser.error(f"{name} takes one value, and was given twice")
        setattr(given, self.dest, value)


def _add_options(command: argparse.ArgumentParser, settings: type[Options]) -> None:
    """An option for each setting, under the heading of the class that declares it."""
    left = settings.offered()
    for part in reversed(settings.__mro__):
        own = [spec for spec in left if spec.name in getattr(part, "__annotations__", ())]
        left = [spec for spec in left if spec not in own]
        group = command.add_argument_group((part.__doc__ or "").partition("\n")[0])
        for spec in own:
            about = spec.metadata["option"]
            text = about.help.replace("%", "%%")
            if spec.default is False:
                group.add_argument(
                    flag(spec.name), action="store_true", default=argparse.SUPPRESS, help=text
                )
                continue
            group.add_argument(
                flag(spec.name),
                action="append" if spec.default == () else _Once,
                default=argparse.SUPPRESS,
                type=about.parse,
                choices=about.choices,
                metavar=about.metavar,
                help=f"{text} (default: {spec.default})" if spec.default else text,
            )


def _write_results(given: argparse.Namespace) -> None:
    from likertnorms.core.export.outputs import write_outputs

    module, kind, _ = COMMANDS[given.command]
    options = {s.name: getattr(given, s.name) for s in fields(kind) if s.name in given}
    settings = settings_from(kind, given.settings, options)
    run = import_module(f"likertnorms.core.runs.{module}").run
    files = [one for path in getattr(given, "files", []) for one in _matching(path)]
    with progress.listening(_progress_printer()):
        outputs = run(files, settings) if files else run(settings)
    left_over = write_outputs(outputs, given.out, [*files, *_other_inputs(settings)])
    for note in (*outputs.notes, *left_over):
        _say(f"{'Caution' if note.caution else 'Note'}: {note.worded(flag)}")
    for name in outputs.files:
        _say(f"Wrote {given.out / name}")


def _matching(path: Path) -> list[Path]:
    """The files that a pattern such as *.csv stands for, since Windows's shells pass it on."""
    return [path] if os.path.exists(path) else [*map(Path, sorted(glob(str(path))))] or [path]


def _other_inputs(settings: Options) -> list[Path]:
    """The files that the settings name, which the results must not replace."""
    named = vars(settings)
    names = [named.get("key"), named.get("anchor"), *named.get("item_table", ())]
    paths = [Path(name) for name in names if name and Path(name).exists()]
    return [one for path in paths for one in (path.iterdir() if path.is_dir() else [path])]


def _progress_printer() -> progress.Listener:
    """Prints at most every two seconds, so that a quick run prints none."""
    last = time.monotonic()

    def show(message: str, share: float | None) -> None:
        nonlocal last
        if time.monotonic() - last > 2:
            last = time.monotonic()
            _say(message if share is None else f"{message} ({share:.0%})", error=True)

    return show


def _explained(error: UserError) -> str:
    lines = [f"Error: {error.finding.worded(flag)}"]
    for remedy in error.remedies:
        if words := arguments(dict(remedy.change)):
            lines.append(f"  {remedy.label}: {shell_line(words)}")
    if error.asks and flag(error.asks) not in "".join(lines):
        verb = "Or answer" if error.remedies else "Answer"
        lines.append(f"  {verb} with the option {flag(error.asks)}.")
    return "\n".join(lines)


def _say(text: str, error: bool = False) -> None:
    """Users' text can neither steer the terminal nor break one that lacks its characters."""
    stream = sys.stderr if error else sys.stdout
    if stream is None:
        return
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    try:
        print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError:  # its reader has gone, as after `| head`, so what is still buffered must go too
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    sys.exit(main())
