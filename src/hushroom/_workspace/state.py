"""The folder `.hushroom`, which holds all that Hushroom stores for a workspace."""

from pathlib import Path

from hushroom._errors import InputError


def prepare_state(root: Path) -> Path:
    """Create the folder if need be. It holds private data, so only its owner may enter."""
    state = root / ".hushroom"
    try:
        if not state.is_dir():
            state.mkdir(mode=0o700, exist_ok=True)
            (state / ".gitignore").write_text("*\n", encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"cannot create {state}: {error.strerror}",
            "Hushroom keeps its ledger there, so the workspace folder must be writable.",
            code="bad_state",
        ) from None
    return state
