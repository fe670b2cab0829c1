package dev.dovetail.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.zip.GZIPOutputStream;

/** Writes a file whole or not at all; text is gzipped if its name ends in {@code .gz}. */
public final class OutputFile {
  /** Something that can write itself as text. */
  @FunctionalInterface
  public interface Contents {
    void writeTo(Writer writer) throws IOException;
  }

  /** Something that can write itself as bytes. */
  @FunctionalInterface
  public interface Bytes {
    void writeTo(OutputStream stream) throws IOException;
  }

  private OutputFile() {}

  /** Refuses, before any long work, a path that a later write is sure to fail on. */
  public static void requireWritable(Path path) {
    if (path.toString().equals("-")) {
      throw new InvalidInputException(
          Position.NONE, "the output needs a file: standard output carries the report");
    }
    Path folder = path.toAbsolutePath().getParent();
    if (folder == null || Files.isDirectory(path)) {
      throw new InvalidInputException(
          Position.of(path.toString()), "cannot write it: it is a folder");
    }
    if (!Files.isDirectory(folder)) {
      throw new InvalidInputException(
          Position.of(path.toString()), "cannot write it: there is no folder " + folder);
    }
    if (!Files.isWritable(Files.exists(path) ? path : folder)) {
      throw FileErrors.cannot("write", path.toString(), new AccessDeniedException(path.toString()));
    }
  }

  /** As {@link #requireWritable(Path)}, and refuses to overwrite an input of another kind. */
  public static void requireWritable(Path path, List<Path> inputs) {
    requireWritable(path);
    try {
      for (Path input : inputs) {
        if (Files.exists(path) && Files.exists(input) && Files.isSameFile(path, input)) {
          throw new InvalidInputException(
              Position.of(path.toString()), "cannot write it: it is also an input");
        }
      }
    } catch (IOException e) {
      throw FileErrors.cannot("write", path.toString(), e);
    }
  }

  public static void write(Path path, Contents contents) {
    writeZippedByName(
        path,
        bytes -> {
          try (Writer writer = new BufferedWriter(new OutputStreamWriter(bytes, UTF_8), 1 << 16)) {
            contents.writeTo(writer);
          }
        });
  }

  /** Writes the bytes given, gzipped if the name ends in {@code .gz}. */
  public static void writeZippedByName(Path path, Bytes contents) {
    boolean zipped = path.toString().endsWith(".gz");
    writeBytes(
        path,
        file -> {
          try (OutputStream bytes = zipped ? new GZIPOutputStream(file, 1 << 16) : file) {
            contents.writeTo(bytes);
          }
        });
  }

  /** Writes exactly the bytes given, whatever the name. */
  public static void writeBytes(Path path, Bytes contents) {
    requireWritable(path);
    try {
      if (Files.exists(path) && !Files.isRegularFile(path)) {
        // A pipe or a device cannot be replaced.
        fill(path, contents);
      } else {
        replace(Files.exists(path) ? path.toRealPath() : path, contents);
      }
    } catch (IOException e) {
      throw FileErrors.cannot("write", path.toString(), e);
    }
  }

  private static void replace(Path target, Bytes contents) throws IOException {
    Path draft =
        target.resolveSibling(
            ".dovetail-" + ProcessHandle.current().pid() + "-" + System.nanoTime() + ".tmp");
    draft.toFile().deleteOnExit();
    try {
      fill(draft, contents);
      if (Files.exists(target)
          && target.getFileSystem().supportedFileAttributeViews().contains("posix")) {
        Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(target));
      }
      Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static void fill(Path path, Bytes contents) throws IOException {
    try (OutputStream file = Files.newOutputStream(path)) {
      contents.writeTo(file);
    }
  }
}
