package tenon.cluster;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A frame that was received. Its fields are taken in order. */
final class Frame {
    private final char kind;
    private final ByteBuffer payload;

    Frame(char kind, byte[] payload) {
        this.kind = kind;
        this.payload = ByteBuffer.wrap(payload);
    }

    char kind() {
        return kind;
    }

    long number() {
        return payload.getLong();
    }

    int count() {
        return Math.toIntExact(number());
    }

    String text() {
        byte[] bytes = new byte[count()];
        payload.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    List<String> texts() {
        List<String> texts = new ArrayList<>();
        for (int left = count(); left > 0; left--) {
            texts.add(text());
        }
        return texts;
    }

    byte[] rest() {
        return Arrays.copyOfRange(payload.array(), payload.position(), payload.limit());
    }
}
