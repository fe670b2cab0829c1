package dev.dovetail.cli;

import dev.dovetail.Effort;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.Estimator;
import dev.dovetail.util.Units;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads options' values, with messages that say what was expected. */
final class Converters {
  private Converters() {}

  static final class Size implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      try {
        return Units.parseBytes(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(e.getMessage());
      }
    }
  }

  /** A size of device memory, which people often give in gigabytes without saying so. */
  static final class Memory implements ITypeConverter<Long> {
    /** From 2 to 999. A limit of 0 or 1 asks for the lowest peak that any order reaches. */
    private static final Pattern SMALL_AND_BARE = Pattern.compile("0*([2-9]|[1-9]\\d{1,2})");

    @Override
    public Long convert(String text) {
      String number = text.strip();
      if (SMALL_AND_BARE.matcher(number).matches()) {
        throw new TypeConversionException(
            "'"
                + text
                + "' needs a unit, as in "
                + number
                + "GiB, "
                + number
                + "GB or "
                + number
                + "B");
      }
      return new Size().convert(text);
    }
  }

  /** Microseconds, from a time with its unit. */
  static final class Time implements ITypeConverter<Double> {
    private static final Pattern TIME =
        Pattern.compile("(\\d{1,9}(?:\\.\\d*)?|\\.\\d+) ?(us|ms|s)");

    @Override
    public Double convert(String text) {
      Matcher time =
          TIME.matcher(text.strip().toLowerCase(Locale.ROOT).replaceAll("[\u00b5\u03bc]", "u"));
      if (!time.matches()) {
        throw new TypeConversionException(
            "expected a time in us, ms or s, such as 550us, not '" + text + "'");
      }
      return new BigDecimal(time.group(1))
          .movePointRight(3 * List.of("us", "ms", "s").indexOf(time.group(2)))
          .doubleValue();
    }
  }

  /** The axes of a mesh, such as {@code fsdp=32,tp=4}. */
  static final class MeshSizes implements ITypeConverter<MeshSizes.Sizes> {
    record Sizes(SequencedMap<String, Integer> byName) {}

    @Override
    public Sizes convert(String text) {
      var sizes = new LinkedHashMap<String, Integer>();
      for (String axis : text.split(",", -1)) {
        int equals = axis.lastIndexOf('=');
        String name = axis.substring(0, Math.max(0, equals)).strip();
        if (name.isEmpty() || sizes.containsKey(name)) {
          throw new TypeConversionException(
              "expected each axis once with its size, such as fsdp=32,tp=4, not '" + text + "'");
        }
        int size = new Count().convert(axis.substring(equals + 1).strip());
        if (size > DeviceGrid.MAX_DEVICES) {
          throw new TypeConversionException(
              "an axis has at most " + DeviceGrid.MAX_DEVICES + " devices, not " + size);
        }
        sizes.put(name, size);
      }
      return new Sizes(sizes);
    }
  }

  /** A name as it was typed. Java puts U+FFFD for bytes that are no letters in its locale. */
  static Path path(String text) {
    if (text.indexOf('\ufffd') >= 0) {
      throw new TypeConversionException(
          "the name '"
              + text
              + "' is not in the locale's encoding, "
              + System.getProperty("native.encoding")
              + "; rename it, or set LC_ALL");
    }
    if (text.isEmpty()) {
      throw new TypeConversionException("the name is empty");
    }
    return Path.of(text);
  }

  static Output output(String text) {
    if (text.endsWith("/")) {
      throw new TypeConversionException(
          "expected the name of a file, but '" + text + "' is that of a folder");
    }
    return new Output(path(text));
  }

  /** Gigabytes a second. A small b counts bits. */
  static final class Rate implements ITypeConverter<Double> {
    private static final Pattern RATE =
        Pattern.compile("(\\d+(?:\\.\\d+)?)\\s*(?:([MGT])(B|b|bit)(?:/s|ps)?)?");

    @Override
    public Double convert(String text) {
      Matcher rate = RATE.matcher(text.strip());
      if (!rate.matches()) {
        throw new TypeConversionException(
            "expected a rate such as 50GB/s or 400Gb/s, not '" + text + "'");
      }
      double number = Double.parseDouble(rate.group(1));
      // Links are sold in bits and measured in bytes, so a guess would often be eight times off.
      if (rate.group(2) == null && number > 0) {
        throw new TypeConversionException(
            "'"
                + text
                + "' needs a unit: "
                + rate.group(1)
                + "GB/s for bytes, or "
                + rate.group(1)
                + "Gb/s for bits");
      }
      double gigabytes =
          number == 0
              ? 0
              : number
                  * Math.pow(1000, "MGT".indexOf(rate.group(2)) - 1.0)
                  / (rate.group(3).equals("B") ? 1 : 8);
      if (gigabytes < 1e-3 || gigabytes > 1e6) {
        throw new TypeConversionException(
            "expected a rate from 1MB/s to 1000TB/s, not '" + text + "'");
      }
      return gigabytes;
    }
  }

  static final class Count implements ITypeConverter<Integer> {
    private static final int LARGEST = 999_999_999;

    @Override
    public Integer convert(String text) {
      if (!text.matches("0*[1-9]\\d*")) {
        throw new TypeConversionException(
            "expected a whole number of 1 or more, not '" + text + "'");
      }
      if (new BigInteger(text).compareTo(BigInteger.valueOf(LARGEST)) > 0) {
        throw new TypeConversionException("'" + text + "' is too large for a count");
      }
      return Integer.valueOf(text);
    }
  }

  static final class EstimatorName extends Named<Estimator> {
    EstimatorName() {
      super(Estimator.values());
    }
  }

  static final class EffortName extends Named<Effort> {
    EffortName() {
      super(Effort.values());
    }
  }

  static final class ShellName extends Named<CompletionCommand.Shell> {
    ShellName() {
      super(CompletionCommand.Shell.values());
    }
  }

  /** Reads one of some constants, and lists their names for the shell's completion. */
  abstract static class Named<T extends Enum<T>> implements ITypeConverter<T>, Iterable<String> {
    private final Map<String, T> byName = new LinkedHashMap<>();

    Named(T[] choices) {
      for (T choice : choices) {
        byName.put(choice.name().toLowerCase(Locale.ROOT).replace('_', '-'), choice);
      }
    }

    @Override
    public T convert(String text) {
      T choice = byName.get(text.toLowerCase(Locale.ROOT));
      if (choice == null) {
        throw new TypeConversionException(
            "expected one of " + String.join(", ", this) + ", not '" + text + "'");
      }
      return choice;
    }

    @Override
    public Iterator<String> iterator() {
      return byName.keySet().iterator();
    }
  }

  /** The built-in clusters, for the shell's completion. */
  static final class ClusterNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Cluster.BUILT_IN.iterator();
    }
  }
}
