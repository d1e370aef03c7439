#!/bin/sh
# join.sh OUTPUT: a reduce-side join of examples/data. The key has two fields, the customer and a
# tag. Lines are partitioned by the first, and sorted by both.
#
# To run it on Hadoop, set STREAM='hadoop jar hadoop-streaming.jar'.
here=$(dirname "$0")
# shellcheck disable=SC2086 # STREAM is several words
${STREAM:-tenon stream} \
    -D stream.num.map.output.key.fields=2 \
    -D mapreduce.partition.keypartitioner.options=-k1,1 \
    -files "$here/tag.py,$here/pair.py" \
    -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner \
    -input "$here/../data/customers.csv" -input "$here/../data/orders.csv" \
    -mapper tag.py -reducer pair.py -numReduceTasks 2 \
    -output "${1:?give an output folder}"
