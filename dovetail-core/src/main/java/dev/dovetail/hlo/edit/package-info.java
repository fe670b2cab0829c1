/** The one editor of modules, with which the passes are written. */
@NullMarked
package dev.dovetail.hlo.edit;

import org.jspecify.annotations.NullMarked;
