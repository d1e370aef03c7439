/**
 * Runs tenon's tasks on Hadoop or Spark. It moves files and opaque blocks, and knows nothing of
 * plans, formats or keys. docs/task-protocol.md is its contract with the C side.
 *
 * <p>{@link tenon.cluster.Driver} answers the tenon that the user started, and {@link
 * tenon.cluster.Attempt} the one in each task. Only the classes named after Hadoop or Spark differ
 * between the two.
 */
package tenon.cluster;
