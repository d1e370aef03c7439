package tenon.cluster;

import java.io.IOException;

/** An error whose message is fit for the user as it stands. */
final class Failure extends IOException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
        super(message);
    }

    /**
     * Any error as a message. Hadoop and Spark put stack traces in theirs, after the first line.
     */
    static String describe(Throwable error) {
        if (error instanceof Failure) {
            return error.getMessage();
        }
        return firstLine(error.getMessage() == null ? error.toString() : error.getMessage());
    }

    static String firstLine(String text) {
        return text.trim().split("\n", 2)[0];
    }
}
