package dev.dovetail.plan;

/** One of a device's streams besides the compute stream, numbered as XLA's thunks number it. */
public record DeviceStream(Kind kind, int number) implements Comparable<DeviceStream> {
  /** What XLA keeps streams for. */
  public enum Kind {
    COMMUNICATION,
    COMPUTE,
    TO_HOST,
    FROM_HOST
  }

  static DeviceStream communication(int number) {
    return new DeviceStream(Kind.COMMUNICATION, number);
  }

  @Override
  public int compareTo(DeviceStream other) {
    return kind == other.kind ? Integer.compare(number, other.number) : kind.compareTo(other.kind);
  }
}
