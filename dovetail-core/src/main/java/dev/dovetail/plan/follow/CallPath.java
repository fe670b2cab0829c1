package dev.dovetail.plan.follow;

import java.util.HashMap;
import java.util.Map;

/**
 * The calls, branches and loops by which a device has come to a block. Equal routes are one object.
 */
public final class CallPath {
  private final int loopDepth;
  private final Map<Turn, CallPath> onward = new HashMap<>(2);

  private record Turn(int id, int choice, boolean repeats) {}

  CallPath(int loopDepth) {
    this.loopDepth = loopDepth;
  }

  /** Into a callee of the thunk at an id, or into a sample iteration of a loop. */
  CallPath into(int id, int choice) {
    return onward.computeIfAbsent(new Turn(id, choice, false), _ -> new CallPath(loopDepth));
  }

  /** Into the condition or the body of a loop whose iterations are numbered. */
  CallPath around(int id, int choice) {
    return onward.computeIfAbsent(new Turn(id, choice, true), _ -> new CallPath(loopDepth + 1));
  }

  /** How many loops with numbered iterations lie on the way. */
  int loopDepth() {
    return loopDepth;
  }
}
