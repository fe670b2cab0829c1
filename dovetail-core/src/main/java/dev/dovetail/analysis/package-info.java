/** What can be read off a module: forwarding, loops and library calls. */
@NullMarked
package dev.dovetail.analysis;

import org.jspecify.annotations.NullMarked;
