/** Runs two modules on symbols and buffers, to prove that they compute the same. */
@NullMarked
package dev.dovetail.gate.symbolic;

import org.jspecify.annotations.NullMarked;
