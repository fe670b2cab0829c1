/** Between the IR's one form and the several in which XLA spells the same thing. */
@NullMarked
package dev.dovetail.hlo.spelling;

import org.jspecify.annotations.NullMarked;
