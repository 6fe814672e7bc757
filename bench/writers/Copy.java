import static java.nio.file.StandardOpenOption.*;

import java.nio.channels.FileChannel;
import java.nio.file.Paths;
import org.netpreserve.jwarc.*;

/** Copies the records of an archive to a gzipped one with jwarc. */
public class Copy {
    public static void main(String[] args) throws Exception {
        try (WarcReader reader = new WarcReader(Paths.get(args[0]));
                FileChannel output = FileChannel.open(Paths.get(args[1]), WRITE, CREATE, TRUNCATE_EXISTING);
                WarcWriter writer = new WarcWriter(output, WarcCompression.GZIP)) {
            for (WarcRecord record : reader) writer.write(record);
        }
    }
}
