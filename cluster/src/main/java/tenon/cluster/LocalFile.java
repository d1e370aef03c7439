package tenon.cluster;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/**
 * A file on this machine, named in UTF-8. Containers mostly have no locale, and Java then spoils
 * every name that is not ASCII as it turns text into a path or back. By way of a URI it does not.
 */
final class LocalFile {
    private final Path path;

    LocalFile(Path path) {
        this.path = path;
    }

    static LocalFile named(String absolute) {
        StringBuilder uri = new StringBuilder("file://");
        for (byte b : absolute.getBytes(StandardCharsets.UTF_8)) {
            uri.append(b == '/' ? "/" : String.format("%%%02X", b));
        }
        return new LocalFile(Paths.get(URI.create(uri.toString())));
    }

    String nameBelow(Path folder) {
        return folder.toUri().relativize(path.toUri()).getPath();
    }

    InputStream open() throws IOException {
        return Files.newInputStream(path);
    }
}
