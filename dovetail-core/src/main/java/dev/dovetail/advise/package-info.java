/** What to change for a faster step, each change priced by the simulator. */
@NullMarked
package dev.dovetail.advise;

import org.jspecify.annotations.NullMarked;
