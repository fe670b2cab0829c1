/** Checks of a module that need to know who talks to whom. */
@NullMarked
package dev.dovetail.collective.verify;

import org.jspecify.annotations.NullMarked;
