package tenon.cluster;

import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;

import java.io.IOException;

/**
 * Hands the files that an attempt wrote to the cluster's committer. A record is a name below the
 * output folder, and a local file. A task's report is committed as one of them, so that it and the
 * rows come from the same attempt.
 */
public final class PartFiles extends FileOutputFormat<String, LocalFile> {
    static final String REPORTS = "_reports";

    static void configure(Job job, Path output) throws IOException {
        setOutputPath(job, output);
        setCompressOutput(job, false);
        job.setOutputFormatClass(PartFiles.class);
        job.setOutputKeyClass(String.class);
        job.setOutputValueClass(LocalFile.class);
        // Version 2 would keep the files of an attempt that died while it committed.
        job.getConfiguration().setInt(FileOutputCommitter.FILEOUTPUTCOMMITTER_ALGORITHM_VERSION, 1);
        job.getConfiguration()
                .setBoolean(FileOutputCommitter.SUCCESSFUL_JOB_OUTPUT_DIR_MARKER, true);
    }

    static FileStatus[] reports(Storage storage, Path output) throws IOException {
        return storage.system(output).listStatus(new Path(output, REPORTS));
    }

    static void removeReports(Storage storage, Path output) throws IOException {
        storage.remove(new Path(output, REPORTS));
    }

    @Override
    public RecordWriter<String, LocalFile> getRecordWriter(TaskAttemptContext context)
            throws IOException {
        Path folder = ((PathOutputCommitter) getOutputCommitter(context)).getWorkPath();
        Storage storage = new Storage(context.getConfiguration());
        return new RecordWriter<String, LocalFile>() {
            @Override
            public void write(String name, LocalFile file) throws IOException {
                // As one text: alone, a name with a colon would be taken for a URI.
                storage.upload(file, new Path(folder + "/" + name), context::progress);
            }

            @Override
            public void close(TaskAttemptContext unused) {}
        };
    }
}
