package dev.dovetail.hlo.proto;

import com.google.protobuf.Message;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.proto.schema.AliasProto;
import dev.dovetail.hlo.proto.schema.FrontendProto;
import dev.dovetail.hlo.proto.schema.ModuleProto;
import dev.dovetail.hlo.proto.schema.SignatureProto;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** A module's header to and from its proto. */
final class Header {
  private static final String SCHEDULED = "is_scheduled";
  private static final String LAYOUT = "entry_computation_layout";
  private static final int MAY_ALIAS = 1;
  private static final ModuleProto TYPE = ModuleProto.getDefaultInstance();

  private static final Syntax<ModuleProto.Donors.Donor> DONOR =
      new Syntax<>(
          donor ->
              "(" + donor.getParameter() + ", " + Syntax.LONGS.print(donor.getIndexList()) + ")",
          text -> {
            text.expect("(");
            var donor = ModuleProto.Donors.Donor.newBuilder().setParameter(text.integer());
            text.expect(",");
            donor.addAllIndex(Syntax.LONGS.parse(text));
            text.expect(")");
            return donor.build();
          });

  private static final Syntax<AliasProto> ALIAS =
      Annotations.ALIAS.map(
          alias -> alias.getKind() == 0 ? alias.toBuilder().setKind(MAY_ALIAS).build() : alias,
          alias -> alias);

  static final FieldTable FIELDS =
      new FieldTable(
          List.of(
              new Scheduled(),
              SlotField.of(TYPE, "aliases.entries", ALIAS.list("{ ", ", ", " }"))
                  .named("input_output_alias"),
              SlotField.of(TYPE, "donors.entries", DONOR.list("{ ", ", ", " }"))
                  .named("buffer_donor"),
              new EntryLayout(),
              new Setting("alias_passthrough_params", _ -> 0),
              new Setting("allow_spmd_sharding_propagation_to_parameters", _ -> 0),
              new Setting("allow_spmd_sharding_propagation_to_output", _ -> 0),
              new Setting("replica_count", ModuleProto.Devices::getReplicaCount),
              new Setting("num_partitions", ModuleProto.Devices::getPartitionCount),
              SlotField.of(TYPE, "frontend", Annotations.FRONTEND)
                  .named("frontend_attributes")
                  .orElse(FrontendProto.getDefaultInstance()),
              SlotField.of(TYPE, "backend_config", Strings.CONFIG)));

  private Header() {}

  /** The writer makes the schedule itself, from the computations. */
  private record Scheduled() implements Field {
    @Override
    public String name() {
      return SCHEDULED;
    }

    @Override
    public Optional<String> read(Message module, List<Shape> operands) {
      return ((ModuleProto) module).hasSchedule() ? Optional.of("true") : Optional.empty();
    }

    @Override
    public void write(TextCursor value, Message.Builder module) {
      Syntax.BOOLEAN.parse(value);
    }

    @Override
    public void reset(Message.Builder module) {}
  }

  /** Left out, it is the entry's own signature. */
  private record EntryLayout() implements Field {
    @Override
    public String name() {
      return LAYOUT;
    }

    @Override
    public Optional<String> read(Message module, List<Shape> operands) {
      SignatureProto signature = ((ModuleProto) module).getSignature();
      return Optional.of(
          Shapes.SYNTAX.list("{(", ", ", ")->").print(signature.getParametersList())
              + Shapes.SYNTAX.print(signature.getResult())
              + "}");
    }

    @Override
    public void write(TextCursor value, Message.Builder module) {
      reset(module);
      SignatureProto.Builder signature = ((ModuleProto.Builder) module).getSignatureBuilder();
      value.expect("{");
      signature.addAllParameters(Shapes.SYNTAX.list("(", ", ", ")").parse(value));
      value.expect("->");
      signature.setResult(Shapes.SYNTAX.parse(value));
      value.expect("}");
      IntStream.range(0, signature.getParametersCount())
          .forEach(i -> signature.addParameterNames("p" + i));
    }

    @Override
    public void reset(Message.Builder module) {
      ((ModuleProto.Builder) module)
          .getSignatureBuilder()
          .clearParameters()
          .clearResult()
          .clearParameterNames();
    }
  }

  /**
   * Part of the configuration, which XLA keeps outside the proto. A module that XLA is compiling
   * shows its size all the same, in its device assignment.
   */
  private record Setting(String name, ToIntFunction<ModuleProto.Devices> count) implements Field {
    @Override
    public Optional<String> read(Message message, List<Shape> operands) {
      var module = (ModuleProto) message;
      int assigned = count.applyAsInt(module.getDevices());
      return Optional.ofNullable(module.getSignature().getSettingsMap().get(name))
          .or(() -> assigned > 1 ? Optional.of(String.valueOf(assigned)) : Optional.empty());
    }

    @Override
    public void write(TextCursor value, Message.Builder module) {
      ((ModuleProto.Builder) module).getSignatureBuilder().putSettings(name, value.written());
    }

    @Override
    public void reset(Message.Builder module) {
      ((ModuleProto.Builder) module).getSignatureBuilder().removeSettings(name);
    }
  }
}
