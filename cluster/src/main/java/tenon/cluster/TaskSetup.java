package tenon.cluster;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

import java.util.Base64;
import java.util.List;

/** What all the tasks of a job are told. It travels in the job's configuration. */
final class TaskSetup {
    private static final String KEY = "tenon.task.setup";

    private final String description;
    private final List<String> arguments;
    private final Path folder;

    TaskSetup(String description, List<String> arguments, Path folder) {
        this.description = description;
        this.arguments = arguments;
        this.folder = folder;
    }

    static TaskSetup load(Configuration conf) {
        Frame fields = new Frame('J', Base64.getDecoder().decode(conf.get(KEY)));
        return new TaskSetup(fields.text(), fields.texts(), new Path(fields.text()));
    }

    /** Encoded, as a configuration expands "${name}" and cannot hold control characters. */
    void store(Configuration conf) {
        Fields fields = new Fields().text(description).number(arguments.size());
        arguments.forEach(fields::text);
        fields.text(folder.toString());
        conf.set(KEY, Base64.getEncoder().encodeToString(fields.payload().array()));
    }

    String description() {
        return description;
    }

    List<String> arguments() {
        return arguments;
    }

    FailureNotes failures(Storage storage) {
        return new FailureNotes(storage, folder);
    }
}
