/** Gives each thunk of a plan its cost. */
@NullMarked
package dev.dovetail.model;

import org.jspecify.annotations.NullMarked;
