package dev.dovetail.simulate;

import dev.dovetail.memory.MemoryModel;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.DeviceStream;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Streams;
import java.util.ArrayList;
import java.util.List;

/**
 * A {@link Timeline} laid out for drawing, with all devices taken as alike.
 *
 * @param names the compute stream's, then those of the other {@link Streams} in their order
 */
public record Lanes(List<String> names, Stretch step) {
  public static final int COMPUTE = 0;

  public Lanes {
    names = List.copyOf(names);
  }

  public static Lanes of(Plan plan, Prices prices, MemoryModel memory) {
    return new Lanes(names(plan.streams()), new LaneLayout(plan, prices, memory).step());
  }

  static int ofStream(int stream) {
    return stream + 1;
  }

  private static List<String> names(Streams streams) {
    var names = new ArrayList<>(List.of("Compute"));
    for (int index = 0; index < streams.count(); index++) {
      DeviceStream stream = streams.get(index);
      names.add(
          switch (stream.kind()) {
            case COMMUNICATION ->
                streams.communicationCount() == 1
                    ? "Communication"
                    : "Communication " + stream.number();
            case COMPUTE -> "Async compute " + stream.number();
            case TO_HOST -> "Copies to host";
            case FROM_HOST -> "Copies from host";
          });
    }
    return names;
  }
}
