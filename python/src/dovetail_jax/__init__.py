"""Dovetail for JAX: an optimizing hook, and analysis and tuning of a step for absent GPUs."""

from dovetail_jax._analyze import analyze
from dovetail_jax._errors import DovetailError
from dovetail_jax._hook import disable, enable
from dovetail_jax._offline import compile_for, gpu_devices
from dovetail_jax._scale import scale
from dovetail_jax._tune import tune
from dovetail_jax.results import Analysis
from dovetail_jax.trials import Scaling, Trial, Tuning

__all__ = [
    "Analysis",
    "DovetailError",
    "Scaling",
    "Trial",
    "Tuning",
    "analyze",
    "compile_for",
    "disable",
    "enable",
    "gpu_devices",
    "scale",
    "tune",
]
