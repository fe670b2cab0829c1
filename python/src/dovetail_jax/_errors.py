from typing import Literal

Code = Literal[
    "bad_input",
    "hosts_differ",
    "internal",
    "needs_gpu",
    "no_command",
    "no_order_fits",
    "no_trial_wins",
    "out_of_memory",
    "unknown_gpu",
    "unsuitable_jax",
]


class DovetailError(RuntimeError):
    """Dovetail could not do what was asked. The message says why, and `code` what kind of fault."""

    def __init__(self, message: str, code: Code = "no_command") -> None:
        super().__init__(message)
        self.code: Code = code
