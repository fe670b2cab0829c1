"""Says plainly what cannot be done for absent GPUs, and what mends it."""

import ctypes
import re
import sys

from dovetail_jax._errors import DovetailError

# Those that JAX asks for their version while it traces or lowers.
LIBRARIES = {"cudnn": "cuDNN", "cusolver": "cuSOLVER"}
# Later ones may want more in the description of a GPU than XLA gives them.
_CUDNN_THAT_PLANS = "9.19.0.56"
_USUAL_CUDA = 12
_ASKS_A_DEVICE = re.compile(r".*(CUDA Runtime error|StreamExecutor is null|cuda_get_device).*")


def nothing_runs() -> DovetailError:
    return DovetailError(
        "the devices of gpu_devices can be compiled for, but hold no array and run nothing. Make"
        " shapes in place of arrays, with jax.eval_shape or jax.ShapeDtypeStruct(shape, dtype,"
        " sharding=...), and make any constant outside jax.set_mesh and the step",
        "needs_gpu",
    )


def missing_library(library: str) -> DovetailError:
    cause = f"the step uses {LIBRARIES[library]}, which is not installed"
    if library == "cudnn":
        return _cudnn_needs(cause, install=True)
    return DovetailError(f"{cause}. Run `pip install {_jax_package()}`", "unsuitable_jax")


def of_compilation(said: str, gpu: str) -> DovetailError | None:
    """The plain form of an error of XLA's, if it is about cuDNN or the want of a GPU."""
    if "Deviceless cuDNN compilation requires" in said:
        cause = "the step uses cuDNN, which is missing or too old to plan for an absent GPU"
        return _cudnn_needs(cause, install=True)
    if "cudnn_device_props" in said:
        cause = "the step uses cuDNN, and this version refuses XLA's description of an absent GPU"
        return _cudnn_needs(cause, install=True)
    if re.search(r"libcuda\b", said) and not _has_driver_library():
        return _cudnn_needs("the step uses cuDNN", install=False)
    if asked := _ASKS_A_DEVICE.search(said):
        return DovetailError(
            f"XLA needs a real GPU to compile this step ({asked[0]}). Upgrade JAX, or compile the"
            " step on the cluster with XLA_FLAGS=--xla_dump_to=dump and give Dovetail the dump",
            "needs_gpu",
        )
    if "cuDNN reports no supported engine" in said or "cuda_dnn.cc" in said:
        reason = re.search(r"Reason: (.*)", said) or re.search(r"(?:[A-Z_]+: )?(.*)", said)
        return DovetailError(
            f"cuDNN has no kernel for a call of this step on the {gpu}"
            f" ({reason and reason[1].strip()}). Change the call's shapes or options, or for"
            ' attention use implementation="xla"',
            "bad_input",
        )
    return None


def _cudnn_needs(cause: str, *, install: bool) -> DovetailError:
    """All the steps at once, so that the user does not meet the second only after the first."""
    cuda = _cuda_major()
    commands = []
    if install:
        cudnn = f"nvidia-cudnn-cu{cuda}=={_CUDNN_THAT_PLANS}"
        commands.append(f"pip install {_jax_package()} {cudnn}")
    if not _has_driver_library():
        cause += ". cuDNN needs no GPU, but it loads the driver's libcuda.so.1, which is missing"
        commands += [
            f"conda create -y -p ~/cuda-driver -c conda-forge cuda-compat={cuda}",
            "export LD_LIBRARY_PATH=~/cuda-driver/cuda-compat:$LD_LIBRARY_PATH",
        ]
    lines = "".join(f"\n  {command}" for command in commands)
    return DovetailError(f"{cause}. Run this, then start Python again:{lines}", "unsuitable_jax")


def _jax_package() -> str:
    return f"'jax[cuda{_cuda_major()}]'"


def _cuda_major() -> int:
    """That of the plugin which JAX has loaded."""
    plugins = (re.fullmatch(r"jax_plugins\.xla_cuda(\d+)", name) for name in list(sys.modules))
    return max((int(plugin[1]) for plugin in plugins if plugin), default=_USUAL_CUDA)


def _has_driver_library() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True
