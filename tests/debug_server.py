"""A debuginfod server on loopback, and a stripped program for it to serve."""

import contextlib
import http.server
import threading

BUILD_ID = "c0ffee" * 4


def stripped_program(workspace, *flags):
    """Builds ./stages without symbols, and returns what was stripped from it."""
    workspace.compile("stages.c", f"-Wl,--build-id=0x{BUILD_ID}", *flags)
    workspace.run("objcopy", "--only-keep-debug", "stages", "stripped-off")
    workspace.run("strip", "stages")
    return (workspace.path / "stripped-off").read_bytes()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(body[: len(body) // 2])
            self.server.is_halfway.set()
            self.server.may_finish.wait()
            self.wfile.write(body[len(body) // 2 :])

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def debug_server(debug_files):
    """Serves files by build ID. Clearing may_finish makes downloads stall."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {f"/buildid/{id}/debuginfo": body for id, body in debug_files.items()}
        server.requests = []
        server.is_halfway, server.may_finish = threading.Event(), threading.Event()
        server.may_finish.set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.may_finish.set()
            server.shutdown()
