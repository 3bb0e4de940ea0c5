"""An admission webhook on loopback, which the real API server calls."""

import base64
import contextlib
import http.server
import json
import ssl
import threading

from harness import objects


@contextlib.contextmanager
def webhook(plane, resource, admit):
    """`admit` gets each new object of `resource`, and returns a JSON patch for it or None."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            review["response"] = {"uid": request["uid"], "allowed": True}
            if patch := admit(request["object"]):
                encoded = base64.b64encode(json.dumps(patch).encode()).decode()
                review["response"] |= {"patchType": "JSONPatch", "patch": encoded}
            with contextlib.suppress(OSError):
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(review).encode())

        def log_message(self, *_):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 256

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(plane.ca_file, plane.ca_file.with_suffix(".key"))
    with Server(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": [resource]}
        hook = {
            "name": "test.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            # The API server may call it for a moment after it has gone.
            "failurePolicy": "Ignore",
            "rules": [{"operations": ["CREATE"], **rule}],
            "clientConfig": {
                "url": f"https://127.0.0.1:{server.server_port}",
                "caBundle": base64.b64encode(plane.ca_file.read_bytes()).decode(),
            },
        }
        plane.api.create(objects.resource("MutatingWebhookConfiguration", "test", webhooks=[hook]))
        try:
            yield
        finally:
            plane.api.delete("MutatingWebhookConfiguration", "test")
            server.shutdown()
