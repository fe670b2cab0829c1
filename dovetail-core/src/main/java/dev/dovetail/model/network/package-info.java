/**
 * How long communication takes: curves within an NVLink domain, a model across domains, and tables.
 */
@NullMarked
package dev.dovetail.model.network;

import org.jspecify.annotations.NullMarked;
