package tenon.cluster;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;

/** What differs between Hadoop and Spark. */
interface Engine {
    Configuration getConf();

    /** Called once, before any job. It must not wait for the cluster. */
    void open(String name, Path program, int taskMegabytes, int taskThreads);

    /** Starts a job whose formats, output, tasks and number of reducers are set. */
    Running submit(Job job) throws Exception;

    void close() throws Exception;

    /** A job that has been started. */
    interface Running {
        /** Throws the cluster's reason if the job has failed. */
        boolean isDone() throws Exception;

        /** The payload of a progress frame. */
        Fields progress() throws Exception;

        void kill() throws Exception;
    }
}
