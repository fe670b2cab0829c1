/** Gives each step of a plan its cost. */
@NullMarked
package dev.dovetail.model;

import org.jspecify.annotations.NullMarked;
