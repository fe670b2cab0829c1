"""XLA judges the protos that Dovetail writes, and the text that it makes of XLA's."""

import runpy
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
from jaxlib import _hlo

ROOT = Path(__file__).resolve().parents[2]
RESOURCES = ROOT / "dovetail-core/src/test/resources/protos"
judge = runpy.run_path(str(ROOT / "scripts/check-protos"))

AROUND = """HloModule m
add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
neg { d = f32[4] parameter(0)  ROOT e = f32[4] negate(d) }
ENTRY main {
  p = f32[4] parameter(0)
  m = f32[4,4] parameter(1)
  z = f32[] constant(0)
  t = token[] after-all()
  %s
}"""
LINES = [
    line
    for line in (RESOURCES / "attributes.txt").read_text().splitlines()
    # Current XLA has dropped the opcode `domain`, which older protos hold.
    if line and not line.startswith("//") and " domain(" not in line
]


@pytest.fixture(scope="module")
def dovetail():
    command = judge["Dovetail"]()
    yield command
    command.process.communicate()


def faults(dovetail, proto, folder, answers=False):
    results = judge["check"](dovetail, proto, judge["printed"](proto), folder, answers)
    return {name: fault for name, fault in results if fault}


@pytest.mark.parametrize("line", LINES)
def test_every_attribute_makes_each_trip(dovetail, tmp_path, line):
    proto = _hlo.hlo_module_from_text(AROUND % line).as_serialized_hlo_module_proto()
    assert faults(dovetail, proto, tmp_path) == {}


@pytest.mark.parametrize("name", ["overlap.hlo", "pipeline-4.hlo", "fsdp-32.hlo.gz"])
def test_examples_make_each_trip_and_get_the_same_answers(dovetail, tmp_path, name):
    proto = judge["proto_of"](ROOT / "examples" / name)
    assert faults(dovetail, proto, tmp_path, answers=True) == {}


def test_a_compiled_step_makes_each_trip(dovetail, tmp_path):
    mesh = jax.sharding.Mesh(jax.devices(), "x")
    rows = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))
    step = jax.jit(lambda x: jnp.sort(jnp.sin(x) @ x), in_shardings=rows, donate_argnums=0)
    lowered = step.lower(jax.ShapeDtypeStruct((8, 8), jnp.float32))
    for module in (
        lowered.compiler_ir("hlo"),
        *lowered.compile().runtime_executable().hlo_modules(),
    ):
        assert faults(dovetail, module.as_serialized_hlo_module_proto(), tmp_path) == {}


def test_xla_reads_a_new_order(dovetail, tmp_path):
    given, ordered, as_text = (tmp_path / name for name in ("in.pb", "out.pb", "out.hlo"))
    given.write_bytes(judge["proto_of"](ROOT / "examples/overlap.hlo"))
    for output in (ordered, as_text):
        arguments = ["--profile", ROOT / "examples/overlap.pbtxt", "-o", output]
        assert dovetail("schedule", given, *arguments)[0] == 0
    before, after, expected = (
        judge["printed"](judge["proto_of"](path)) for path in (given, ordered, as_text)
    )
    assert after == expected != before
