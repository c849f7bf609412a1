"""Python's http.server, which lists a folder on a new thread for each request.

It prints its port, and ends with its input.
"""
import functools
import http.server
import os
import sys
import threading

sys.stderr = open(os.devnull, "w")
handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="/usr/include")
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
os._exit(0)
