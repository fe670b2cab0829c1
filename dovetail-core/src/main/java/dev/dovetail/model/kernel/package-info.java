/** How long kernels take: matrix products, attention, and everything that memory bounds. */
@NullMarked
package dev.dovetail.model.kernel;

import org.jspecify.annotations.NullMarked;
