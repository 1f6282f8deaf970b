"""The exceptions. Each can be pickled, and so can leave a worker process."""

from collections.abc import Sequence
from typing import Any


class LoadError(ValueError):
    """Rules cannot be read or used."""


class CompileError(LoadError):
    """Rules or settings have errors. As text, it is the diagnostics as `meldc check` draws them."""

    def __init__(self, rendered: str, diagnostics: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(rendered)
        self.diagnostics = list(diagnostics)
        """The same as data, as `meldc check --format json` writes it."""


class PolicyReject(Exception):
    """A call was refused, and has not run. As text, it tells the model why, and what to do instead."""

    findings: Sequence[dict[str, Any]] = ()
    """The guard's grounds, each with `cause` and `message`."""


class ApprovalRequired(PolicyReject):
    """A call is held for a person. Once it is approved, the same call passes, once."""

    approval: str | None = None
    """The id, for `meldc approvals` or the approvers' page."""
