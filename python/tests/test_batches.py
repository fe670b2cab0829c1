"""Which argument is the batch, and how much work it is."""

import jax
import jax.numpy as jnp
import pytest

from dovetail_jax import DovetailError
from dovetail_jax._search import batches


def array(*shape, dtype="float32"):
    return jax.ShapeDtypeStruct(shape, dtype)


def total(*arguments):
    return sum(jnp.sum(leaf) for leaf in jax.tree.leaves(arguments))


def work(step, *variants):
    jitted = jax.jit(step)
    found = [(str(i), batches.guess(jitted, s, jitted.lower(*s))) for i, s in enumerate(variants)]
    return [(batch.count, batch.unit, batch.name) for batch in batches.comparable(found)]


def test_tokens_count_once_whatever_comes_with_them():
    def step(a, b, c):
        return a, total(b, c)

    ids = array(8, 128, dtype="int32")
    specs = array(512, 512), {"inputs": ids, "targets": ids}, array(2, dtype="uint32")
    assert work(step, specs) == [(1024, "token", "b['inputs']")]


def test_a_larger_optimizer_is_no_more_work():
    def step(a, b):
        return a, total(b)

    sgd, adam = ([[array(64, 64)] * count, array(32, 64)] for count in (1, 3))
    assert work(step, sgd, adam) == [(32, "example", "b")] * 2


def test_images_count_by_example_and_so_do_micro_batches():
    def step(params, batch):
        return params, total(batch)

    def specs(*leading):
        images = array(*leading, 32, 32, 3, dtype="uint8")
        return array(4096, 4096), (images, array(*leading, dtype="int32"))

    assert [count for count, *_ in work(step, specs(64), specs(4, 32))] == [64, 128]


def test_a_name_tells_the_batch_from_weights_that_are_not_returned():
    def step(x, w):
        return x @ w

    assert work(step, (array(16, 64), array(64, 64))) == [(16, "example", "x")]


def test_a_step_without_arrays_counts_as_one():
    assert work(lambda a: -a, [array()]) == [(1, "step", "")]


def test_a_doubt_that_would_change_the_ranking_is_an_error():
    with pytest.raises(DovetailError, match=r"it seems b, but other inputs differ.*Give batch="):
        work(lambda a, b: total(a @ b), *([array(rows, 8), array(8, 8)] for rows in (16, 32)))


def test_statistics_masks_and_tables_are_no_measure():
    def images(params, batch_stats, imgs, labels):
        return params, batch_stats, total(imgs, labels)

    def text(params, batch):
        return params, total(batch)

    def decode(params, decode_state, rng):
        return decode_state, total(params, rng)

    def ids(*shape):
        return array(*shape, dtype="int32")

    weights = {"token_embedder": array(64, 64)}
    specs = weights, {"mean": array(512)}, array(4, 256, 8, 8, 3), ids(4, 256)
    assert work(images, specs) == [(1024, "example", "imgs")]
    batch = {"input_ids": ids(8, 64), "attention_mask": ids(8, 1, 64, 64), "tables": ids(8, 99)}
    assert work(text, (weights, batch)) == [(512, "token", "batch['input_ids']")]
    state = {"tokens": ids(8, 1), "cache": {"segment_id": ids(8, 64)}}
    assert work(decode, (weights, state, ids(2))) == [(8, "token", "decode_state['tokens']")]


def test_larger_examples_are_no_more_examples():
    def labelled(x, y):
        return total(x, y)

    sizes = 16, 32
    found = work(labelled, *((array(8, size, size, 3), array(8)) for size in sizes))
    assert [count for count, *_ in found] == [8, 8]
    with pytest.raises(DovetailError, match="more examples or larger ones"):
        work(lambda x: total(x), *([array(8, size)] for size in sizes))
