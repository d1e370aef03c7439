import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.MultipleInputs;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * examples/salaries.c for Hadoop. It is written for speed: it works on a line's bytes, reuses its
 * objects, and tags a value with one byte.
 */
public final class Salaries extends Configured implements Tool {
    private static final byte EMPLOYEE = 'e';
    private static final byte SALARY = 's';

    /** The key is the first field. The value is the tag, and the other fields with tabs between. */
    abstract static class Tagger extends Mapper<LongWritable, Text, Text, Text> {
        private final Text id = new Text();
        private final Text tagged = new Text();
        private final byte tag;

        Tagger(byte tag) {
            this.tag = tag;
        }

        @Override
        protected void map(LongWritable offset, Text line, Context context)
                throws IOException, InterruptedException {
            byte[] bytes = line.getBytes();
            int comma = 0;
            while (bytes[comma] != ',') {
                comma++;
            }
            bytes[comma] = tag;
            for (int i = comma + 1; i < line.getLength(); i++) {
                if (bytes[i] == ',') {
                    bytes[i] = '\t';
                }
            }
            id.set(bytes, 0, comma);
            tagged.set(bytes, comma, line.getLength() - comma);
            context.write(id, tagged);
        }
    }

    public static final class MapEmployee extends Tagger {
        public MapEmployee() {
            super(EMPLOYEE);
        }
    }

    public static final class MapSalary extends Tagger {
        public MapSalary() {
            super(SALARY);
        }
    }

    public static final class AddUp extends Reducer<Text, Text, Text, LongWritable> {
        private final List<Text> employees = new ArrayList<>();
        private final LongWritable total = new LongWritable();

        @Override
        protected void reduce(Text id, Iterable<Text> values, Context context)
                throws IOException, InterruptedException {
            long sum = 0;
            employees.clear();
            for (Text value : values) {
                if (value.getBytes()[0] == SALARY) {
                    sum += amountOf(value);
                } else {
                    Text names = new Text();
                    names.set(value.getBytes(), 1, value.getLength() - 1);
                    employees.add(names);
                }
            }
            total.set(sum);
            for (Text names : employees) {
                context.write(names, total);
            }
        }

        private static long amountOf(Text tagged) {
            long amount = 0;
            for (int i = 1; i < tagged.getLength(); i++) {
                amount = amount * 10 + tagged.getBytes()[i] - '0';
            }
            return amount;
        }
    }

    @Override
    public int run(String[] paths) throws Exception {
        Job job = Job.getInstance(getConf(), "salaries");
        MultipleInputs.addInputPath(
                job, new Path(paths[0]), TextInputFormat.class, MapEmployee.class);
        MultipleInputs.addInputPath(
                job, new Path(paths[1]), TextInputFormat.class, MapSalary.class);
        job.setMapOutputKeyClass(Text.class);
        job.setMapOutputValueClass(Text.class);
        job.setReducerClass(AddUp.class);
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(LongWritable.class);
        FileOutputFormat.setOutputPath(job, new Path(paths[2]));
        return job.waitForCompletion(false) ? 0 : 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.exit(ToolRunner.run(new Salaries(), arguments));
    }
}
