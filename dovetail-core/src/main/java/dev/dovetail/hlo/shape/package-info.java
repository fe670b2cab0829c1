/** What shape each operation gives, and which operands suit it. */
@NullMarked
package dev.dovetail.hlo.shape;

import org.jspecify.annotations.NullMarked;
