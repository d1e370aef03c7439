import org.apache.spark.sql.SparkSession;

/** SparkSql OUTPUT QUERY [NAME PATH SCHEMA]...: a query over CSV files, written as CSV files. */
public final class SparkSql {
    private SparkSql() {}

    public static void main(String[] arguments) {
        SparkSession spark = SparkSession.builder().getOrCreate();
        for (int i = 2; i < arguments.length; i += 3) {
            spark.read()
                    .option("header", true)
                    .schema(arguments[i + 2])
                    .csv(arguments[i + 1])
                    .createOrReplaceTempView(arguments[i]);
        }
        spark.sql(arguments[1]).write().option("header", true).csv(arguments[0]);
        spark.stop();
    }
}
