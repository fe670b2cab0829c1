package dev.dovetail.gate.symbolic;

import dev.dovetail.util.IntList;
import java.util.Arrays;
import java.util.SortedMap;
import java.util.TreeMap;

/** What each buffer holds. Writes can be taken back, so that each branch starts alike. */
final class Store {
  private final int[] contents;
  private final int[] changes;
  private final IntList undo = new IntList();
  private int openTrials;

  Store(int bufferCount, int nothing) {
    contents = new int[bufferCount];
    changes = new int[bufferCount];
    Arrays.fill(contents, nothing);
  }

  int get(int buffer) {
    return contents[buffer];
  }

  void set(int buffer, int term) {
    if (openTrials > 0) {
      undo.add(buffer);
      undo.add(contents[buffer]);
    }
    changes[buffer] += contents[buffer] == term ? 0 : 1;
    contents[buffer] = term;
  }

  /** How often a buffer has come to hold something else, in trials too. */
  int changes(int buffer) {
    return changes[buffer];
  }

  int get(History history) {
    return get(history.buffer());
  }

  void set(History history, int term) {
    set(history.buffer(), term);
  }

  /**
   * Runs some work and takes its writes back. Returns what it left in the buffers that it wrote.
   */
  SortedMap<Integer, Integer> trial(Runnable work) {
    int base = undo.size();
    openTrials++;
    work.run();
    openTrials--;
    var written = new TreeMap<Integer, Integer>();
    while (undo.size() > base) {
      int earlier = undo.removeLast();
      int buffer = undo.removeLast();
      written.putIfAbsent(buffer, contents[buffer]);
      contents[buffer] = earlier;
    }
    return written;
  }
}
