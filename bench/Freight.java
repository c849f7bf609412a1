import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Records threads that allocate down many paths of calls. Arguments: FILE MEGABYTES */
public class Freight {
    static final int THREADS = 4, PATHS = 20_000;
    static volatile Object kept;
    static volatile boolean isDone;

    // Each two bits of the path choose a call.
    static void route(long path) {
        if (path < 4) kept = new byte[200 << path];
        else if (path % 4 == 0) weigh(path >> 2);
        else if (path % 4 == 1) label(path >> 2);
        else if (path % 4 == 2) stow(path >> 2);
        else route(path >> 2);
    }

    static void weigh(long path) { route(path); }
    static void label(long path) { route(path); }
    static void stow(long path) { route(path); }

    static void work() {
        SplittableRandom random = new SplittableRandom();
        while (!isDone) {
            long number = (long) (PATHS * Math.pow(random.nextDouble(), 2));
            route(number * 0x9e3779b97f4a7c15L >>> 24 + number % 24);
        }
    }

    public static void main(String[] arguments) throws Exception {
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.enable("jdk.ObjectAllocationInNewTLAB").withStackTrace();
            recording.enable("jdk.ObjectAllocationOutsideTLAB").withStackTrace();
            recording.start();
            List<Thread> threads = new ArrayList<>();
            for (int i = 0; i < THREADS; i++) threads.add(new Thread(Freight::work));
            threads.forEach(Thread::start);
            while (recording.getSize() < Long.parseLong(arguments[1]) * 1_000_000) Thread.sleep(20);
            isDone = true;
            for (Thread thread : threads) thread.join();
            recording.stop();
            recording.dump(Path.of(arguments[0]));
        }
    }
}
