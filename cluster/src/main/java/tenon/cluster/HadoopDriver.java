package tenon.cluster;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

import java.io.IOException;
import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs each of tenon's jobs as one MapReduce job. */
public final class HadoopDriver extends Configured implements Engine, Tool {
    /**
     * A task's JVM lives for seconds and only copies bytes, so optimising costs more than it saves.
     */
    private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 ";

    private URI program;

    private HadoopDriver() {}

    /** Takes Hadoop's generic options, and then the two FIFOs. */
    public static void main(String[] arguments) throws Exception {
        ToolRunner.run(new JobConf(), new HadoopDriver(), arguments);
    }

    @Override
    public int run(String[] fifos) {
        Driver.serve(this, fifos[0], fifos[1]);
        return 0;
    }

    /** A container grows by the memory of tenon's process, and its JVM keeps the heap it had. */
    @Override
    public void open(String name, Path shipped, int taskMegabytes, int taskThreads) {
        program = shipped.toUri();
        Configuration conf = getConf();
        JobConf before = new JobConf(conf);
        for (TaskType type : new TaskType[] {TaskType.MAP, TaskType.REDUCE}) {
            String prefix = type == TaskType.MAP ? "mapreduce.map." : "mapreduce.reduce.";
            conf.set(prefix + "java.opts", QUICK_JVM + before.getTaskJavaOpts(type));
            conf.setInt(prefix + "memory.mb", before.getMemoryRequired(type) + taskMegabytes);
            int cores = before.getInt(prefix + "cpu.vcores", 1);
            conf.setInt(prefix + "cpu.vcores", Math.max(cores, taskThreads));
        }
    }

    @Override
    public Running submit(Job job) throws Exception {
        job.setJarByClass(HadoopDriver.class);
        job.addCacheFile(program);
        HadoopTasks.configure(job);
        job.submit();
        return new RunningJob(job);
    }

    @Override
    public void close() {}

    private static final class RunningJob implements Running {
        private final Job job;
        private JobStatus status;

        RunningJob(Job job) {
            this.job = job;
        }

        @Override
        public boolean isDone() throws IOException, InterruptedException {
            status = job.getStatus();
            if (status.getState() == JobStatus.State.KILLED) {
                throw new Failure(job.getJobID() + " was killed");
            }
            if (status.getState() == JobStatus.State.FAILED) {
                String reason = Failure.firstLine(status.getFailureInfo());
                throw new Failure(job.getJobID() + " failed: " + reason + cause(reason));
            }
            return status.isJobComplete();
        }

        /** Hadoop's reason for a job only names the task. */
        private String cause(String reason) throws IOException, InterruptedException {
            Matcher task = Pattern.compile("task_\\w+").matcher(reason);
            if (!task.find()) {
                return "";
            }
            String[] said =
                    job.getTaskDiagnostics(new TaskAttemptID(TaskID.forName(task.group()), 0));
            return said.length == 0 ? "" : ": " + Failure.firstLine(said[0]);
        }

        /** From fractions, as a report on each task would burden the master of a large job. */
        @Override
        public Fields progress() {
            return new Fields()
                    .text(job.getJobID().toString())
                    .number(share(status.getMapProgress(), MapTasks.count(job)))
                    .number(share(status.getReduceProgress(), job.getNumReduceTasks()));
        }

        private long share(float fraction, int tasks) {
            return status.isJobComplete() ? tasks : (long) (fraction * tasks);
        }

        @Override
        public void kill() throws IOException {
            if (!job.isComplete()) {
                job.killJob();
            }
        }
    }
}
