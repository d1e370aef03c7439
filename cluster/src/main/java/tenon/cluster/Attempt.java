package tenon.cluster;

import org.apache.hadoop.conf.Configuration;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One attempt at a task: a tenon process in a folder of its own, and the answers that it needs. */
final class Attempt implements Closeable {
    /** The name under which the program is shipped. */
    static final String PROGRAM = "tenon";

    private static final int EXIT_WAIT_S = 10;
    private static final int NOT_STARTED = 126;
    private static final int SIGNALLED = 128;

    private final TaskSetup setup;
    private final Storage storage;
    private final Task task;
    private final Path folder;
    private final Process process;
    private final Link link;
    private byte[] report;

    /** The folder is made in {@code disk}. */
    Attempt(Configuration conf, Task task, File program, File disk) throws IOException {
        this.setup = TaskSetup.load(conf);
        this.storage = new Storage(conf);
        this.task = task;
        this.folder = Files.createTempDirectory(disk.toPath(), "tenon-");
        Path script = Files.write(folder.resolve("start"), script(program, setup.arguments()));
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", script.toString());
        builder.directory(Files.createDirectory(folder.resolve("work")).toFile());
        builder.environment().put("TENON_TASK", "1");
        this.process = builder.redirectError(Redirect.INHERIT).start();
        this.link = new Link(process.getInputStream(), process.getOutputStream());
    }

    /**
     * Without a locale, Java would pass "?" for each character of an argument that is not ASCII.
     */
    private static byte[] script(File program, List<String> arguments) {
        return Stream.concat(Stream.of(program.getAbsolutePath()), arguments.stream())
                .map(word -> "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" ", "exec ", "\n"))
                .getBytes(StandardCharsets.UTF_8);
    }

    /** Serves the process until it has a block to shuffle. Returns null when it is done. */
    Block nextBlock() throws IOException {
        while (report == null) {
            Frame request = link.receive();
            if (request == null) {
                throw fail(fate(), false);
            }
            task.onProgress.run();
            if (request.kind() == 'B') {
                return new Block(request.count(), request.rest());
            }
            try {
                perform(request);
            } catch (Link.Closed closed) {
                continue; // Its last frames say why it stopped listening.
            }
        }
        return null;
    }

    /** Runs a last task to its end. Returns the records for {@link PartFiles}. */
    Map<String, LocalFile> outputFiles() throws IOException {
        if (nextBlock() != null) {
            throw fail(task.title() + " gave a block, with no task to take it", true);
        }
        Path out = folder.resolve("work/out");
        Path reports = Files.createDirectories(out.resolve(PartFiles.REPORTS));
        Files.write(reports.resolve(task.name()), report);
        Map<String, LocalFile> files = new TreeMap<>();
        try (Stream<Path> all = Files.walk(out)) {
            all.filter(Files::isRegularFile)
                    .map(LocalFile::new)
                    .forEach(file -> files.put(file.nameBelow(out), file));
        }
        return files;
    }

    private void perform(Frame request) throws IOException {
        switch (request.kind()) {
            case 'H':
                Fields hello = new Fields().text(setup.description());
                link.send('k', hello.number(task.isReduce ? 1 : 0).number(task.number));
                break;
            case 'R':
                link.answer(() -> storage.read(request));
                break;
            case 'G':
                // A fault of the shuffle is the cluster's to see: it may have to map again.
                task.blocks.forEach(block -> link.send('i', block));
                link.send('k', new Fields());
                break;
            case 'A':
                break;
            case 'D':
                report = request.rest();
                setup.failures(storage).withdraw(task.name());
                break;
            case 'F':
                boolean isFinal = request.number() == 1;
                throw fail(request.text(), isFinal);
            default:
                throw fail("a task has no request " + request.kind(), true);
        }
    }

    private String fate() {
        try {
            if (process.waitFor(EXIT_WAIT_S, TimeUnit.SECONDS)) {
                int status = process.exitValue();
                if (status > SIGNALLED) {
                    return "tenon was ended by signal "
                            + (status - SIGNALLED)
                            + " in "
                            + task.title();
                }
                return status >= NOT_STARTED
                        ? "a worker cannot start the program; is it static, and for that processor?"
                        : "the program exited early, with status "
                                + status
                                + ", in "
                                + task.title();
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        return "tenon fell silent in " + task.title();
    }

    private Failure fail(String message, boolean isFinal) throws IOException {
        setup.failures(storage).write(task.name(), message, isFinal);
        return new Failure(message);
    }

    @Override
    public void close() throws IOException {
        try {
            process.destroyForcibly().waitFor();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        try (Stream<Path> all = Files.walk(folder)) {
            for (Path path : all.sorted(Comparator.reverseOrder()).toArray(Path[]::new)) {
                Files.delete(path);
            }
        }
        storage.close();
    }

    /** Which task this is, and what the cluster gives it. */
    static final class Task {
        private final boolean isReduce;
        private final int number;
        private final Blocks blocks;
        private final Runnable onProgress;

        private Task(boolean isReduce, int number, Blocks blocks, Runnable onProgress) {
            this.isReduce = isReduce;
            this.number = number;
            this.blocks = blocks;
            this.onProgress = onProgress;
        }

        static Task map(int number, Runnable onProgress) {
            return new Task(false, number, taker -> {}, onProgress);
        }

        static Task reduce(int number, Blocks blocks, Runnable onProgress) {
            return new Task(true, number, blocks, onProgress);
        }

        private String title() {
            return (isReduce ? "reduce" : "map") + " task " + number;
        }

        /** For a file. Names sort as the numbers do. */
        private String name() {
            return (isReduce ? "reduce-" : "map-") + Long.toString(10_000_000_000L + number);
        }
    }

    /** What the shuffle brings to a reduce task. Each block lasts until the next. */
    interface Blocks {
        void forEach(Consumer<ByteBuffer> taker);
    }

    /** Bytes for one reduce task. */
    static final class Block {
        final int partition;
        final byte[] bytes;

        Block(int partition, byte[] bytes) {
            this.partition = partition;
            this.bytes = bytes;
        }
    }
}
