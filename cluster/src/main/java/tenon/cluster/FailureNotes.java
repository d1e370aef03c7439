package tenon.cluster;

import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.UUID;

/**
 * Why tasks failed, as small files in the scratch folder. Neither cluster hands a task's message to
 * the driver intact, or lets a task say that trying again is useless.
 */
final class FailureNotes {
    private final Storage storage;
    private final Path finalNotes;
    private final Path otherNotes;

    FailureNotes(Storage storage, Path jobFolder) {
        this.storage = storage;
        this.finalNotes = new Path(jobFolder, "final-failures");
        this.otherNotes = new Path(jobFolder, "failures");
    }

    /** A failure is final if another attempt would fail alike. A note appears whole. */
    void write(String task, String message, boolean isFinal) throws IOException {
        Path draft = new Path(otherNotes.getParent(), "draft-" + UUID.randomUUID());
        storage.save(message.getBytes(StandardCharsets.UTF_8), draft);
        storage.move(draft, new Path(isFinal ? finalNotes : otherNotes, task));
    }

    /** For a task that has succeeded: its earlier attempts explain nothing. */
    void withdraw(String task) throws IOException {
        storage.remove(new Path(otherNotes, task));
    }

    void throwFinal() throws IOException {
        throwFirst(finalNotes, Comparator.comparing(FileStatus::getPath));
    }

    void throwLatest() throws IOException {
        throwFirst(otherNotes, Comparator.comparing(FileStatus::getModificationTime).reversed());
    }

    private void throwFirst(Path folder, Comparator<FileStatus> order) throws IOException {
        Optional<FileStatus> note;
        try {
            note = Arrays.stream(storage.system(folder).listStatus(folder)).min(order);
        } catch (FileNotFoundException none) {
            return;
        }
        if (note.isPresent()) {
            throw new Failure(new String(storage.load(note.get()), StandardCharsets.UTF_8));
        }
    }
}
