package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.proto.schema.LabelsProto;
import dev.dovetail.io.TextCursor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** What each dimension of a convolution's input, kernel and output is: {@code b01f_01io->b01f}. */
final class DimensionLabels {
  static final Syntax<LabelsProto> SYNTAX =
      new Syntax<String>(text -> text, TextCursor::word)
          .map(DimensionLabels::parse, DimensionLabels::print);

  private static final Pattern LABELS = Pattern.compile("([bf\\d?]+)_([io\\d?]+)->([bf\\d?]+)");

  private DimensionLabels() {}

  private static String print(LabelsProto all) {
    return print("bf", all.getInputBatch(), all.getInputFeature(), all.getInputSpatialList())
        + "_"
        + print("io", all.getKernelInput(), all.getKernelOutput(), all.getKernelSpatialList())
        + "->"
        + print("bf", all.getOutputBatch(), all.getOutputFeature(), all.getOutputSpatialList());
  }

  private static String print(String letters, long first, long second, List<Long> spatial) {
    var places = new ArrayList<>(List.of(first, second));
    places.addAll(spatial);
    String names = letters + "0123456789";
    if (Collections.min(places) < 0
        || Collections.max(places) > Limits.NESTING
        || places.size() > names.length()) {
      throw new IllegalArgumentException("its dim_labels name the dimensions " + places);
    }
    var labels = new StringBuilder("?".repeat(Collections.max(places).intValue() + 1));
    for (int i = 0; i < places.size(); i++) {
      labels.setCharAt(places.get(i).intValue(), names.charAt(i));
    }
    return labels.toString();
  }

  private static LabelsProto parse(String text) {
    Matcher labels = LABELS.matcher(text);
    if (!labels.matches()) {
      throw new IllegalArgumentException("expected labels such as b01f_01io->b01f");
    }
    String input = labels.group(1);
    String kernel = labels.group(2);
    String output = labels.group(3);
    return LabelsProto.newBuilder()
        .setInputBatch(place(input, 'b'))
        .setInputFeature(place(input, 'f'))
        .addAllInputSpatial(spatial(input))
        .setKernelInput(place(kernel, 'i'))
        .setKernelOutput(place(kernel, 'o'))
        .addAllKernelSpatial(spatial(kernel))
        .setOutputBatch(place(output, 'b'))
        .setOutputFeature(place(output, 'f'))
        .addAllOutputSpatial(spatial(output))
        .build();
  }

  private static List<Long> spatial(String labels) {
    return LongStream.range(0, labels.chars().filter(Character::isDigit).count())
        .mapToObj(digit -> place(labels, (char) ('0' + digit)))
        .toList();
  }

  private static long place(String labels, char label) {
    if (labels.indexOf(label) < 0) {
      throw new IllegalArgumentException(labels + " lacks " + label);
    }
    return labels.indexOf(label);
  }
}
