"""The one error type for problems that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches

INSTALL_HINT = 'In the paddle-uas folder, with Python 3.12, run: pip install ".[cpu]" (or ".[gpu]" for an NVIDIA card).'
TRAINING_PACKAGES = {"paddle", "paddleseg", "paddle2onnx", "visualdl", "skimage", "sklearn"}


class UserError(Exception):
    """Bad input or a missing install. The message says what to do next."""


def unknown(what: str, name: object, known: Iterable[str]) -> UserError:
    """The error for a mistyped name: it suggests the nearest one, or lists them all."""
    names = {option.lower(): option for option in sorted(known)}
    nearest = get_close_matches(str(name).lower(), names, n=1)
    hint = f"Did you mean '{names[nearest[0]]}'?" if nearest else f"Choose from: {', '.join(names.values()) or 'none'}."
    return UserError(f"Unknown {what} '{name}'. {hint}")


def explain(error: BaseException) -> str | None:
    """The message for an error that a user can mend, or None for any other."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, ImportError):
        if (error.name or "").partition(".")[0] in TRAINING_PACKAGES:
            return f"This needs the package '{error.name}'. {INSTALL_HINT}"
        if "libGL" in str(error) or "libgthread" in str(error):
            return "OpenCV needs two system libraries. On Debian or Ubuntu: sudo apt install libgl1 libglib2.0-0"
    return str(error) or repr(error) if isinstance(error, UserError | OSError) else None
