/** A plan run against costs: the step's time, its stalls and their causes, and the lower bound. */
@NullMarked
package dev.dovetail.simulate;

import org.jspecify.annotations.NullMarked;
