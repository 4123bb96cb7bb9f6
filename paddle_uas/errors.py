"""The one error type for problems that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input or a missing install. The message says what to do next."""


def unknown(what: str, name: object, known: Iterable[str]) -> UserError:
    """The error for a mistyped name: it suggests the nearest one, or lists them all."""
    names = {option.lower(): option for option in sorted(known)}
    nearest = get_close_matches(str(name).lower(), names, n=1)
    hint = f"Did you mean '{names[nearest[0]]}'?" if nearest else f"Choose from: {', '.join(names.values()) or 'none'}."
    return UserError(f"Unknown {what} '{name}'. {hint}")
