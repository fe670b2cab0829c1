"""Dovetail for JAX: an optimizing hook, an analysis of a step, and compilation for absent GPUs."""

from dovetail_jax._analyze import analyze
from dovetail_jax._errors import DovetailError
from dovetail_jax._hook import disable, enable
from dovetail_jax._offline import compile_for, gpu_devices
from dovetail_jax.results import Analysis

__all__ = [
    "Analysis",
    "DovetailError",
    "analyze",
    "compile_for",
    "disable",
    "enable",
    "gpu_devices",
]
