import java.nio.file.Paths;
import org.netpreserve.jwarc.*;

public class Statuses {
    public static void main(String[] args) throws Exception {
        long records = 0, statuses = 0;
        try (WarcReader reader = new WarcReader(Paths.get(args[0]))) {
            for (WarcRecord record : reader) {
                records++;
                if (record instanceof WarcResponse && record.contentType().base().equals(MediaType.HTTP)) {
                    statuses += ((WarcResponse) record).http().status();
                }
            }
        }
        System.out.println(records + " " + statuses);
    }
}
