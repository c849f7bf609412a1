"""An HTTP server on loopback whose answers a test decides, and which keeps what it was asked."""
import contextlib
import http.server
import select
import socket
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.close_connection = True
        self.server.requests.append(self)
        with contextlib.suppress(OSError):
            self.server.routes.get(self.path.partition("?")[0], reply(b"", 404))(self)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 512


@contextlib.contextmanager
def serving(routes, tls=None):
    """`routes` maps paths to functions of a request. The result has `url` and `requests`."""
    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.routes, server.requests, server.closing = routes, [], threading.Event()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def reply(body, status=200, headers=None):
    def answer(request):
        request.send_response(status)
        usual = {"Content-Type": "text/plain", "Content-Length": len(body)}
        for name, value in {**usual, **(headers or {})}.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(body)
    return answer


def redirect(location, status=302):
    return reply(b"", status, {"Location": location})


def hang(request):
    request.server.closing.wait()


def tunnel(server):
    """A proxy's answer to CONNECT, which leads to another of these servers."""
    def answer(request):
        with socket.create_connection(server.server_address) as far:
            request.send_response(200)
            request.end_headers()
            other = {request.connection: far, far: request.connection}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
    return answer
