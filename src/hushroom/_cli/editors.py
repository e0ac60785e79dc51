"""Help for editors and shells: `schema` and `completion`."""

import json
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hushroom._cli import files, options
from hushroom._cli.options import Format
from hushroom._errors import InputError

_ASKING = "_HUSHROOM_COMPLETE"


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"
    POWERSHELL = "powershell"


def schema(
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save it to a .json file.")
    ] = None,
    format_: options.JsonOnly = Format.JSON,
) -> None:
    """Print a JSON Schema for hushroom.yaml, for editors."""
    from hushroom._catalog.json_schema import workspace_schema

    if output and output.suffix.lower() != ".json":
        raise InputError(f"{output.name} is not a name for JSON", "end it with .json.")
    files.save(json.dumps(workspace_schema(), indent=2) + "\n", output)


def completion(shell: Annotated[Shell, typer.Argument(help="Whose script to print.")]) -> None:
    """Print a script that completes commands in a shell."""
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    script = get_completion_script(prog_name="hushroom", complete_var=_ASKING, shell=shell.value)
    sys.stdout.write(f"{script}\n")


def prepare_completion() -> None:
    """Typer learns its shells only along with its own options, which edit start-up files."""
    if os.environ.get(_ASKING):
        from typer.completion import completion_init  # type: ignore[attr-defined]

        completion_init()
