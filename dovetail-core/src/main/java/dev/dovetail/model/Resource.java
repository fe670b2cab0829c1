package dev.dovetail.model;

/** A part of a device whose rate is shared among all that use it at once. */
public enum Resource {
  NVLINK_OUT,
  NVLINK_IN,
  NETWORK_OUT,
  NETWORK_IN,
  MEMORY,
  ARITHMETIC
}
