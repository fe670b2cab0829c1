package dev.dovetail.hlo;

/**
 * What a reader knew of a module, a computation or an instruction that the IR has no place for,
 * such as a spelling or a proto's unknown fields. It follows through every {@code with}, so that a
 * writer can put it back. Analyses never look at it.
 */
public interface Origin {}
