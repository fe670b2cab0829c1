/**
 * Modules to and from XLA's protos.
 *
 * <p>The reader gives the IR what the text parser would, and leaves each message as the origin of
 * what it became. The writer starts from that message and rewrites only what has changed, so fields
 * and opcodes that Dovetail does not know survive. {@code InstructionFields} and {@code Header} say
 * once, for both directions, which attribute is which field.
 */
@NullMarked
package dev.dovetail.hlo.proto;

import org.jspecify.annotations.NullMarked;
