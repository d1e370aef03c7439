package tenon.cluster;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.SerializableConfiguration;
import org.apache.spark.util.TaskCompletionListener;

import scala.Tuple2;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.Objects;
import java.util.stream.Stream;

/** A job as one or two stages. A block's key is its partition, which is also its hash. */
final class SparkTasks implements Serializable {
    private static final long serialVersionUID = 1;

    private final Broadcast<SerializableConfiguration> conf;

    private SparkTasks(Broadcast<SerializableConfiguration> conf) {
        this.conf = conf;
    }

    /** Returns when the output is committed. */
    static void run(JavaSparkContext spark, Job job) {
        Configuration conf = job.getConfiguration();
        SparkTasks tasks = new SparkTasks(spark.broadcast(new SerializableConfiguration(conf)));
        JavaRDD<Integer> numbers =
                spark.newAPIHadoopRDD(conf, MapTasks.class, Integer.class, NullWritable.class)
                        .keys();
        JavaPairRDD<String, LocalFile> files =
                job.getNumReduceTasks() == 0
                        ? numbers.flatMapToPair(tasks::mapToFiles)
                        : numbers.flatMapToPair(tasks::mapToBlocks)
                                .partitionBy(new HashPartitioner(job.getNumReduceTasks()))
                                .mapPartitionsToPair(tasks::reduceToFiles);
        files.saveAsNewAPIHadoopDataset(conf);
    }

    private Iterator<Tuple2<Integer, byte[]>> mapToBlocks(int number) throws IOException {
        Attempt attempt = start(Attempt.Task.map(number, SparkTasks::stopIfKilled));
        return new Iterator<Tuple2<Integer, byte[]>>() {
            private Attempt.Block ahead = attempt.nextBlock();

            @Override
            public boolean hasNext() {
                return ahead != null;
            }

            @Override
            public Tuple2<Integer, byte[]> next() {
                Tuple2<Integer, byte[]> record = new Tuple2<>(ahead.partition, ahead.bytes);
                try {
                    ahead = attempt.nextBlock();
                } catch (IOException error) {
                    throw new UncheckedIOException(error);
                }
                return record;
            }
        };
    }

    private Iterator<Tuple2<String, LocalFile>> mapToFiles(int number) throws IOException {
        return runLast(Attempt.Task.map(number, SparkTasks::stopIfKilled));
    }

    private Iterator<Tuple2<String, LocalFile>> reduceToFiles(
            Iterator<Tuple2<Integer, byte[]>> records) throws IOException {
        Attempt.Blocks blocks =
                taker -> records.forEachRemaining(pair -> taker.accept(ByteBuffer.wrap(pair._2())));
        int number = TaskContext.getPartitionId();
        return runLast(Attempt.Task.reduce(number, blocks, SparkTasks::stopIfKilled));
    }

    private Iterator<Tuple2<String, LocalFile>> runLast(Attempt.Task task) throws IOException {
        return start(task).outputFiles().entrySet().stream()
                .map(file -> new Tuple2<>(file.getKey(), file.getValue()))
                .iterator();
    }

    /** The attempt's files must last until Spark has committed them. */
    private Attempt start(Attempt.Task task) throws IOException {
        File program = new File(SparkFiles.get(Attempt.PROGRAM));
        Attempt attempt = new Attempt(conf.value().value(), task, program, disk());
        TaskCompletionListener close = unused -> IOUtils.closeStream(attempt);
        TaskContext.get().addTaskCompletionListener(close);
        return attempt;
    }

    /** One of the executor's local disks. Each kind of cluster names them in its own way. */
    private static File disk() {
        String configured =
                SparkEnv.get().conf().get("spark.local.dir", System.getProperty("java.io.tmpdir"));
        String[] disks =
                Stream.of("LOCAL_DIRS", "SPARK_EXECUTOR_DIRS", "SPARK_LOCAL_DIRS")
                        .map(System::getenv)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(configured)
                        .split("[,:]");
        return new File(disks[(int) (TaskContext.get().taskAttemptId() % disks.length)]);
    }

    /** Spark interrupts a task's thread to kill it, but reading a pipe takes no notice. */
    private static void stopIfKilled() {
        TaskContext.get().killTaskIfInterrupted();
    }
}
