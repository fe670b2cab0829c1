import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.util.Base64;

/**
 * Runs many dovetail commands in one JVM. A line of input holds one command's arguments between
 * tabs. A line of output holds its exit code, and in Base64 its output and its errors.
 */
final class Commands {
  void main() throws ReflectiveOperationException {
    Method run =
        Class.forName("dev.dovetail.cli.Main")
            .getDeclaredMethod(
                "run", String[].class, InputStream.class, OutputStream.class, OutputStream.class);
    run.setAccessible(true);
    for (String line = IO.readln(); line != null; line = IO.readln()) {
      var out = new ByteArrayOutputStream();
      var err = new ByteArrayOutputStream();
      Object code = run.invoke(null, line.split("\t"), InputStream.nullInputStream(), out, err);
      IO.println(code + "\t" + encoded(out) + "\t" + encoded(err));
    }
  }

  private static String encoded(ByteArrayOutputStream stream) {
    return Base64.getEncoder().encodeToString(stream.toByteArray());
  }
}
