package dev.dovetail.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dovetail.Dovetail;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Tells one build of Dovetail from another, which a version number does not. */
final class Build {
  private Build() {}

  static String version() {
    return Objects.toString(Build.class.getPackage().getImplementationVersion(), "(unpackaged)");
  }

  /** A digest of the classes and resources, but not of when or where they were packed. */
  static String digest() {
    var checksums = new TreeMap<String, Long>();
    for (Class<?> member : List.of(Dovetail.class, Build.class)) {
      try {
        Path home = Path.of(member.getProtectionDomain().getCodeSource().getLocation().toURI());
        checksums.putAll(Files.isDirectory(home) ? ofFolder(home) : ofJar(home));
      } catch (IOException | URISyntaxException e) {
        throw new IllegalStateException("cannot read Dovetail's own classes", e);
      }
    }
    checksums.keySet().removeIf(name -> !name.startsWith("dev/") || name.endsWith("/"));
    return Digests.of(checksums.toString().getBytes(UTF_8));
  }

  private static Map<String, Long> ofJar(Path jar) throws IOException {
    try (var zip = new ZipFile(jar.toFile())) {
      return zip.stream().collect(Collectors.toMap(ZipEntry::getName, ZipEntry::getCrc));
    }
  }

  private static Map<String, Long> ofFolder(Path folder) throws IOException {
    var checksums = new HashMap<String, Long>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        var checksum = new CRC32();
        checksum.update(Files.readAllBytes(file));
        checksums.put(folder.relativize(file).toString(), checksum.getValue());
      }
    }
    return checksums;
  }
}
