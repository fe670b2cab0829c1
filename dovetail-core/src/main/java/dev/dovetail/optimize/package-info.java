/** The search over passes: propose, gate, simulate. */
@NullMarked
package dev.dovetail.optimize;

import org.jspecify.annotations.NullMarked;
