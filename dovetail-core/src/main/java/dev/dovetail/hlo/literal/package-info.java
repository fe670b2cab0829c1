/** The elements of constants, as text and as bits. */
@NullMarked
package dev.dovetail.hlo.literal;

import org.jspecify.annotations.NullMarked;
