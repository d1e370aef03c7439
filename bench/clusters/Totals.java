import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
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
import java.math.BigDecimal;

/**
 * Totals ORDERS CUSTOMERS OUTPUT: each customer's total, as a plain reduce-side join. Keys are
 * numbers, amounts are whole cents, and a value's first character is its tag.
 */
public final class Totals extends Configured implements Tool {
    private static final char NAME = 'n';
    private static final char CENTS = 'c';

    /** Neither file has quotes. */
    abstract static class Tagger extends Mapper<LongWritable, Text, LongWritable, Text> {
        private final LongWritable id = new LongWritable();
        private final Text tagged = new Text();

        abstract String idOf(String[] fields);

        abstract String valueOf(String[] fields);

        @Override
        protected void map(LongWritable offset, Text line, Context context)
                throws IOException, InterruptedException {
            if (offset.get() > 0) {
                String[] fields = line.toString().split(",", 4);
                id.set(Long.parseLong(idOf(fields)));
                tagged.set(valueOf(fields));
                context.write(id, tagged);
            }
        }
    }

    public static final class MapOrder extends Tagger {
        @Override
        String idOf(String[] fields) {
            return fields[1];
        }

        @Override
        String valueOf(String[] fields) {
            return CENTS + fields[2].replace(".", "");
        }
    }

    public static final class MapCustomer extends Tagger {
        @Override
        String idOf(String[] fields) {
            return fields[0];
        }

        @Override
        String valueOf(String[] fields) {
            return NAME + fields[1];
        }
    }

    public static final class Join extends Reducer<LongWritable, Text, Text, NullWritable> {
        @Override
        protected void setup(Context context) throws IOException, InterruptedException {
            context.write(new Text("id,name,total"), NullWritable.get());
        }

        @Override
        protected void reduce(LongWritable id, Iterable<Text> values, Context context)
                throws IOException, InterruptedException {
            String name = null;
            long cents = 0;
            boolean hasOrders = false;
            for (Text value : values) {
                String tagged = value.toString();
                if (tagged.charAt(0) == NAME) {
                    name = tagged.substring(1);
                } else {
                    cents += Long.parseLong(tagged.substring(1));
                    hasOrders = true;
                }
            }
            if (name != null && hasOrders) {
                String row = id + "," + name + "," + BigDecimal.valueOf(cents, 2);
                context.write(new Text(row), NullWritable.get());
            }
        }
    }

    @Override
    public int run(String[] paths) throws Exception {
        Job job = Job.getInstance(getConf(), "totals");
        job.setJarByClass(Totals.class);
        MultipleInputs.addInputPath(job, new Path(paths[0]), TextInputFormat.class, MapOrder.class);
        MultipleInputs.addInputPath(
                job, new Path(paths[1]), TextInputFormat.class, MapCustomer.class);
        job.setMapOutputKeyClass(LongWritable.class);
        job.setMapOutputValueClass(Text.class);
        job.setReducerClass(Join.class);
        FileOutputFormat.setOutputPath(job, new Path(paths[2]));
        return job.waitForCompletion(false) ? 0 : 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.exit(ToolRunner.run(new Totals(), arguments));
    }
}
