"""Makes this folder's protos. Run it here with JAX 0.12, and with JAX 0.10.2 for earlier.pb."""

import os
import tempfile
from pathlib import Path

STEP = """
mesh = jax.sharding.Mesh(jax.devices(), "x")
rows = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))
step = jax.jit(lambda x: jax.numpy.sin(x) @ x, in_shardings=rows, donate_argnums=0)
step.lower(jax.ShapeDtypeStruct((8, 8), "float32")).compile()
"""

with tempfile.TemporaryDirectory() as dump:
    os.environ["XLA_FLAGS"] = (
        "--xla_force_host_platform_device_count=4 --xla_dump_hlo_as_proto --xla_dump_hlo_as_text "
        f"--xla_dump_to={dump}"
    )
    import jax
    from jaxlib import _hlo

    is_current = jax.__version_info__ >= (0, 11)
    module = _hlo.hlo_module_from_text(Path("loop.hlo").read_text())
    Path("current.pb" if is_current else "earlier.pb").write_bytes(
        module.as_serialized_hlo_module_proto()
    )
    if is_current:
        jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
        exec(compile(STEP, "step.py", "exec"))
        for name, ending in (("dump.pb", "hlo.pb"), ("dump.hlo", "txt")):
            made = next(Path(dump).glob(f"*lambda*after_optimizations.{ending}"))
            Path(name).write_bytes(made.read_bytes())
