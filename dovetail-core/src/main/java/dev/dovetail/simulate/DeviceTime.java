package dev.dovetail.simulate;

import java.util.Map;

/**
 * What the {@link Simulator} measured on one device.
 *
 * @param micros when its program ends
 * @param busyMicros how long its compute stream runs kernels, and loops and calls as wholes
 * @param waits what the compute stream spends the rest of the time waiting for
 */
record DeviceTime(double micros, double busyMicros, Map<ThunkRef, Wait> waits) {}
