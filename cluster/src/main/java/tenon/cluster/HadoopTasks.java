package tenon.cluster;

import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.TaskInputOutputContext;
import org.apache.hadoop.mapreduce.lib.partition.HashPartitioner;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Map;

/**
 * The mappers and the reducer. A block's key is its partition, which is also its hash. So Hadoop
 * sorts a few large records, and a reducer has one key at most.
 */
final class HadoopTasks {
    private HadoopTasks() {}

    static void configure(Job job) {
        if (job.getNumReduceTasks() == 0) {
            job.setMapperClass(MapToFiles.class);
            return;
        }
        job.setMapperClass(MapToBlocks.class);
        job.setMapOutputKeyClass(IntWritable.class);
        job.setMapOutputValueClass(BytesWritable.class);
        job.setPartitionerClass(HashPartitioner.class);
        job.setReducerClass(ReduceToFiles.class);
    }

    /** Hadoop links the program into the task's folder, and puts tmpdir on the node's disks. */
    private static Attempt start(TaskInputOutputContext<?, ?, ?, ?> context, Attempt.Task task)
            throws IOException {
        File disk = new File(System.getProperty("java.io.tmpdir"));
        return new Attempt(context.getConfiguration(), task, new File(Attempt.PROGRAM), disk);
    }

    private static void runLast(
            TaskInputOutputContext<?, ?, String, LocalFile> context, Attempt.Task task)
            throws IOException, InterruptedException {
        try (Attempt attempt = start(context, task)) {
            for (Map.Entry<String, LocalFile> file : attempt.outputFiles().entrySet()) {
                context.write(file.getKey(), file.getValue());
            }
        }
    }

    static final class MapToBlocks
            extends Mapper<Integer, NullWritable, IntWritable, BytesWritable> {
        @Override
        protected void map(Integer number, NullWritable none, Context context)
                throws IOException, InterruptedException {
            try (Attempt attempt = start(context, Attempt.Task.map(number, context::progress))) {
                for (Attempt.Block block = attempt.nextBlock();
                        block != null;
                        block = attempt.nextBlock()) {
                    context.write(new IntWritable(block.partition), new BytesWritable(block.bytes));
                }
            }
        }
    }

    static final class MapToFiles extends Mapper<Integer, NullWritable, String, LocalFile> {
        @Override
        protected void map(Integer number, NullWritable none, Context context)
                throws IOException, InterruptedException {
            runLast(context, Attempt.Task.map(number, context::progress));
        }
    }

    static final class ReduceToFiles
            extends Reducer<IntWritable, BytesWritable, String, LocalFile> {
        /** A task that has no blocks runs too. */
        @Override
        public void run(Context context) throws IOException, InterruptedException {
            Iterable<BytesWritable> values =
                    context.nextKey() ? context.getValues() : Collections.emptyList();
            Attempt.Blocks blocks = taker -> values.forEach(value -> taker.accept(view(value)));
            int number = context.getTaskAttemptID().getTaskID().getId();
            runLast(context, Attempt.Task.reduce(number, blocks, context::progress));
        }

        private static ByteBuffer view(BytesWritable value) {
            return ByteBuffer.wrap(value.getBytes(), 0, value.getLength());
        }
    }
}
