package tenon.cluster;

import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Has the cluster start the map tasks that tenon asked for, each near its data. A split's only
 * record is the task's number: tenon reads the data by requests of its own.
 */
public final class MapTasks extends InputFormat<Integer, NullWritable> {
    private static final String LIST_KEY = "tenon.map.tasks.list";
    private static final String COUNT_KEY = "tenon.map.tasks.count";

    /** The list goes by way of a file, as a configuration is copied to every task. */
    static void configure(Job job, byte[] list, Path file) throws IOException {
        new Storage(job.getConfiguration()).save(list, file);
        job.getConfiguration().set(LIST_KEY, file.toString());
        job.getConfiguration().setInt(COUNT_KEY, new Frame('J', list).count());
        job.setInputFormatClass(MapTasks.class);
    }

    static int count(JobContext job) {
        return job.getConfiguration().getInt(COUNT_KEY, 0);
    }

    @Override
    public List<InputSplit> getSplits(JobContext job) throws IOException {
        Storage storage = new Storage(job.getConfiguration());
        Path file = new Path(job.getConfiguration().getRaw(LIST_KEY));
        Frame list = new Frame('J', storage.load(storage.system(file).getFileStatus(file)));
        List<InputSplit> splits = new ArrayList<>();
        for (int count = list.count(); splits.size() < count; ) {
            Split split = new Split();
            split.number = splits.size();
            String uri = list.text();
            long offset = list.number();
            split.size = list.number();
            if (!uri.isEmpty()) {
                split.hosts = hostsAt(storage, new Path(uri), offset + split.size / 2);
            }
            splits.add(split);
        }
        return splits;
    }

    private static String[] hostsAt(Storage storage, Path path, long offset) throws IOException {
        BlockLocation[] blocks = storage.system(path).getFileBlockLocations(path, offset, 1);
        return blocks.length == 0 ? new String[0] : blocks[0].getHosts();
    }

    @Override
    public RecordReader<Integer, NullWritable> createRecordReader(
            InputSplit split, TaskAttemptContext context) {
        return new Reader(((Split) split).number);
    }

    /** One map task. Only the scheduler needs its size and hosts. */
    public static final class Split extends InputSplit implements Writable {
        private int number;
        private long size;
        private String[] hosts = {};

        /** Never 0: Spark would leave the task out. */
        @Override
        public long getLength() {
            return Math.max(1, size);
        }

        @Override
        public String[] getLocations() {
            return hosts;
        }

        @Override
        public void write(DataOutput out) throws IOException {
            out.writeInt(number);
        }

        @Override
        public void readFields(DataInput in) throws IOException {
            number = in.readInt();
        }
    }

    private static final class Reader extends RecordReader<Integer, NullWritable> {
        private final int number;
        private int reads;

        Reader(int number) {
            this.number = number;
        }

        @Override
        public void initialize(InputSplit split, TaskAttemptContext context) {}

        @Override
        public boolean nextKeyValue() {
            return reads++ == 0;
        }

        @Override
        public Integer getCurrentKey() {
            return number;
        }

        @Override
        public NullWritable getCurrentValue() {
            return NullWritable.get();
        }

        @Override
        public float getProgress() {
            return 0;
        }

        @Override
        public void close() {}
    }
}
