import java.nio.file.Paths;
import org.netpreserve.jwarc.*;

/** Reads an archive with jwarc, and prints the number of records and the sum of the HTTP status codes. */
public class Statuses {
    public static void main(String[] args) throws Exception {
        long records = 0;
        long statusSum = 0;
        try (WarcReader reader = new WarcReader(Paths.get(args[0]))) {
            for (WarcRecord record : reader) {
                records++;
                if (record instanceof WarcResponse && record.contentType().base().equals(MediaType.HTTP)) {
                    statusSum += ((WarcResponse) record).http().status();
                }
            }
        }
        System.out.println(records + " " + statusSum);
    }
}
