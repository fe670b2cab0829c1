"""Dovetail for JAX: an optimizing hook, and compilation for GPUs that are not there."""

from dovetail_jax._errors import DovetailError
from dovetail_jax._hook import disable, enable
from dovetail_jax._offline import compile_for, gpu_devices

__all__ = ["DovetailError", "compile_for", "disable", "enable", "gpu_devices"]
