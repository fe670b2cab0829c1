/** Whether a candidate may replace a module. It shares no analysis with the passes. */
@NullMarked
package dev.dovetail.gate;

import org.jspecify.annotations.NullMarked;
