package dev.dovetail.memory;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import java.util.List;

/**
 * The moment at which the most bytes are live.
 *
 * @param at the instruction that runs then
 * @param held the live arrays, largest first
 */
public record Peak(long liveBytes, Instruction at, List<Held> held) {
  /**
   * A live array.
   *
   * @param definer the instruction that made it
   * @param owner the first to use its buffer, such as an argument that is updated in place
   */
  public record Held(
      Instruction definer, Instruction owner, ArrayShape shape, boolean isArgument) {}
}
