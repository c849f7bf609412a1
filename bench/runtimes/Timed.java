// As timed.py.
class Timed {
    static long phaseSpin(int depth) {
        if (depth > 0) return phaseSpin(depth - 1);
        long start = System.nanoTime(), lost = 0;
        for (long previous = start; previous - start < 100_000_000; ) {
            long gap = System.nanoTime() - previous;
            lost += gap > 2000 ? gap : 0;
            previous += gap;
        }
        return lost;
    }

    static void phaseSleep() throws InterruptedException {
        Thread.sleep(60);
    }

    public static void main(String[] arguments) throws Exception {
        while (System.in.read() >= 0) {
            long start = System.nanoTime(), lost = phaseSpin(30), spun = System.nanoTime() - start;
            phaseSleep();
            long slept = System.nanoTime() - start - spun;
            System.out.println(lost + " " + spun + " " + slept);
        }
    }
}
