/**
 * Follows each device through a plan, and walks all of them together, matching their operations.
 */
@NullMarked
package dev.dovetail.plan.follow;

import org.jspecify.annotations.NullMarked;
