package tenon.cluster;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The payload of a frame to be sent. */
final class Fields {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    Fields number(long number) {
        bytes.write(ByteBuffer.allocate(Long.BYTES).putLong(number).array(), 0, Long.BYTES);
        return this;
    }

    Fields text(String text) {
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        number(encoded.length);
        bytes.write(encoded, 0, encoded.length);
        return this;
    }

    ByteBuffer payload() {
        return ByteBuffer.wrap(bytes.toByteArray());
    }
}
