/** Attributes as types. No other package but the readers and writers knows their names. */
@NullMarked
package dev.dovetail.hlo.attribute;

import org.jspecify.annotations.NullMarked;
