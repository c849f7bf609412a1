import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;

// An HTTP server that formats and compresses a catalog for each request. It prints its port, and
// ends with its input.
class Server {
    static String catalog() {
        return IntStream.range(0, 50)
            .mapToObj(i -> String.format("{\"name\": \"item %d\", \"price\": %.2f}", i, i / 7.0))
            .sorted(Comparator.comparing(item -> item.replaceAll("\\D", "")))
            .collect(Collectors.joining(", ", "[", "]"));
    }

    static void answer(HttpExchange exchange) throws IOException {
        exchange.sendResponseHeaders(200, 0);
        try (OutputStream body = new GZIPOutputStream(exchange.getResponseBody())) {
            body.write(catalog().getBytes());
        }
    }

    public static void main(String[] arguments) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", Server::answer);
        server.setExecutor(Executors.newFixedThreadPool(2));
        server.start();
        System.out.println(server.getAddress().getPort());
        System.in.read();
        System.exit(0);
    }
}
