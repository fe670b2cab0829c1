package dev.dovetail.hlo.attribute;

import static java.util.stream.Collectors.joining;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An attribute's name and type. A value is parsed when it is first asked for, and kept with the
 * attribute. One of another form is an {@link InvalidInputException} at its own place.
 */
public final class Key<T> {
  private final String name;
  private final Function<Attribute, T> reader;
  private final Function<T, String> writer;
  private final @Nullable T fallback;

  private Key(
      String name,
      Function<Attribute, T> reader,
      Function<T, String> writer,
      @Nullable T fallback) {
    this.name = name;
    this.reader = reader;
    this.writer = writer;
    this.fallback = fallback;
  }

  static <T> Key<T> of(String name, Function<Attribute, T> reader, Function<T, String> writer) {
    return new Key<>(name, reader, writer, null);
  }

  static Key<Long> number(String name) {
    return of(name, Attribute::asLong, String::valueOf);
  }

  /** A position in a tuple or among dimensions. One too large for an int is out of any range. */
  static Key<Integer> position(String name) {
    return of(name, text -> Math.clamp(text.asLong(), -1, Integer.MAX_VALUE), String::valueOf);
  }

  static Key<Boolean> flag(String name) {
    return of(name, Attribute::asBoolean, String::valueOf).orElse(false);
  }

  static Key<List<Long>> numbers(String name) {
    return of(
            name,
            Attribute::asLongs,
            list -> list.stream().map(String::valueOf).collect(joining(",", "{", "}")))
        .orElse(List.of());
  }

  /** A value with a language of its own, which its one reader parses; as written. */
  static Key<String> text(String name) {
    return of(name, Attribute::value, text -> text);
  }

  static Key<String> computation(String name) {
    return of(name, text -> text.asNames().getFirst(), callee -> "%" + callee);
  }

  /** The same key, with a value that stands for its absence. */
  Key<T> orElse(T absent) {
    return new Key<>(name, reader, writer, absent);
  }

  /** The name as HLO spells it. */
  public String name() {
    return name;
  }

  /** The value. Where the key has no default, its absence is a fault. */
  public T of(Instruction instruction) {
    Optional<Attribute> text = written(instruction);
    if (text.isPresent()) {
      return text.get().as(reader);
    }
    return fallback != null ? fallback : required(instruction).as(reader);
  }

  public Optional<T> find(Instruction instruction) {
    return written(instruction).map(text -> text.as(reader));
  }

  public Optional<T> find(HloModule module) {
    return written(module).map(text -> text.as(reader));
  }

  public boolean isIn(Instruction instruction) {
    return written(instruction).isPresent();
  }

  /** The text and its place, for messages and for copying. */
  public Optional<Attribute> written(Instruction instruction) {
    return instruction.attribute(name);
  }

  public Optional<Attribute> written(HloModule module) {
    return module.attribute(name);
  }

  /** The text and its place; its absence is a fault. */
  public Attribute required(Instruction instruction) {
    return written(instruction)
        .orElseThrow(() ->
            new InvalidInputException(
                instruction.position(),
                instruction + " (" + instruction.opcodeText() + ") needs the attribute " + name));
  }

  /** Whether an attribute is this key's. */
  public boolean names(Attribute attribute) {
    return attribute.name().equals(name);
  }

  public Instruction set(Instruction instruction, T value) {
    return instruction.withAttribute(name, writer.apply(value));
  }

  public HloModule set(HloModule module, T value) {
    return module.withAttribute(name, writer.apply(value));
  }

  public Instruction remove(Instruction instruction) {
    return isIn(instruction)
        ? instruction.withAttributes(
            instruction.attributes().stream().filter(each -> !names(each)).toList())
        : instruction;
  }

  @Override
  public String toString() {
    return name;
  }
}
