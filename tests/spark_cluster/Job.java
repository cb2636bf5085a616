import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Arguments: what to do (sum, fail or wait), and the file whose arrival ends a wait. */
public class Job {
    public static void main(String[] args) throws Exception {
        System.out.println("the driver has begun");
        if (args[0].equals("fail")) {
            throw new IllegalStateException("the ledger does not balance");
        }
        if (args[0].equals("sum")) {
            try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
                int sum = spark.parallelize(List.of(1, 2, 3, 4), 2).reduce(Integer::sum);
                System.out.println("the sum is " + sum);
            }
        }
        while (args[0].equals("wait") && !Files.exists(Path.of(args[1]))) {
            Thread.sleep(100);
        }
        System.out.println("the driver is done");
    }
}
