/** Where a step's time and memory go, in the terms of the user's program. */
@NullMarked
package dev.dovetail.explain;

import org.jspecify.annotations.NullMarked;
