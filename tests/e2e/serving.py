"""What the tests of `lodestone serve` itself share: snapshots, certificates and a gRPC client."""

import json
import ssl
import subprocess

from harness import find_program, free_port

SERVICE = "lodestone.v1.Lodestone"


def write_snapshot(folder, items):
    path = folder / "snapshot.json"
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": list(items)}))
    return path


def loopback():
    """A free HOST:PORT."""
    return f"127.0.0.1:{free_port()}"


class Authority:
    """A CA, with a certificate that it has signed for a server on loopback and one for a client."""

    def __init__(self, folder, name):
        self._folder = folder / name
        self._folder.mkdir()
        self.certificate, key = self._issue("ca")
        signed = ["-CA", self.certificate, "-CAkey", key, "-addext", "basicConstraints=CA:FALSE"]
        self.server = self._issue(
            "server",
            *signed,
            *("-addext", "extendedKeyUsage=serverAuth", "-addext", "subjectAltName=IP:127.0.0.1"),
        )
        self.client = self._issue("client", *signed, "-addext", "extendedKeyUsage=clientAuth")

    def _issue(self, name, *options):
        certificate, key = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        files = ["-subj", f"/CN={self._folder.name}-{name}", "-out", certificate, "-keyout", key]
        subprocess.run([*command.split(), *files, *options], check=True, capture_output=True)
        return certificate, key

    def context(self, pair=None):
        """For a client that trusts this CA, and shows the certificate and key in `pair`."""
        context = ssl.create_default_context(cafile=self.certificate)
        if pair:
            context.load_cert_chain(*pair)
        return context

    def grpcurl_options(self, pair=None):
        return ["-cacert", self.certificate, *(["-cert", pair[0], "-key", pair[1]] if pair else [])]


class GrpcError(Exception):
    """Holds what grpcurl printed, which includes the status code's name."""


def grpcurl(address, *words, body=None, options=("-plaintext",)):
    data = [] if body is None else ["-emit-defaults", "-allow-unknown-fields", "-d", "@"]
    done = subprocess.run(
        [find_program("grpcurl"), "-connect-timeout", "60", *options, *data, address, *words],
        input=json.dumps(body),
        capture_output=True,
        text=True,
        check=False,
        timeout=120,
    )
    if done.returncode != 0:
        raise GrpcError(done.stderr)
    return done.stdout


def call(address, method, body, options=("-plaintext",)):
    """Calls a method of Lodestone's service through reflection."""
    return json.loads(grpcurl(address, f"{SERVICE}/{method}", body=body, options=options))
