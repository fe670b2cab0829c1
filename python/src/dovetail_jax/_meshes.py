"""What JAX knows of a compiled function's mesh, and XLA's module no longer shows."""

import re
from typing import TYPE_CHECKING, Any

from dovetail_jax._job import Facts

if TYPE_CHECKING:
    import jax


def shardings(compiled: "jax.stages.Compiled") -> list[Any]:
    """Those of its arguments and results."""
    import jax

    return jax.tree.leaves((compiled.input_shardings, compiled.output_shardings))


def spelled(mesh: "jax.sharding.Mesh") -> str:
    """As `--mesh` takes it."""
    names = (re.sub(r"[^\w.-]", "_", str(name), flags=re.ASCII) for name in mesh.axis_names)
    return ",".join(f"{name}={size}" for name, size in zip(names, mesh.axis_sizes, strict=True))


def facts(compiled: "jax.stages.Compiled") -> Facts:
    """Its mesh, if it has just one; and the axes that split each argument, if all are known."""
    import jax

    meshes = {one.mesh for one in shardings(compiled) if isinstance(one, jax.NamedSharding)}
    mesh: Any = meshes.pop() if len(meshes) == 1 else None
    if mesh is None or not mesh.axis_names:
        return {}
    found: Facts = {"mesh": spelled(mesh)}
    # An argument that XLA has dropped has None for a sharding, which is no leaf.
    arguments = jax.tree.leaves(compiled.input_shardings)
    if all(one.is_fully_replicated or isinstance(one, jax.NamedSharding) for one in arguments):
        found["argument_axes"] = ",".join(str(_mask_of_axes(one)) for one in arguments)
    return found


def _mask_of_axes(sharding: Any) -> int:
    if sharding.is_fully_replicated:
        return 0
    # A spec with unreduced axes cannot be iterated, and one of an older JAX has no `partitions`.
    parts = getattr(sharding.spec, "partitions", sharding.spec)
    used = {name for part in parts for name in (part if isinstance(part, tuple) else (part,))}
    return sum(1 << i for i, name in enumerate(sharding.mesh.axis_names) if name in used)
