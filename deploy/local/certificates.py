"""A throwaway certificate authority, and a certificate for loopback that it signed."""

import subprocess
from pathlib import Path

from deploy.local.programs import find_program
from deploy.local.server import HOST

NEW_CERTIFICATE = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -noenc -days 365"
AUTHORITY = "-subj /CN=clickprint-local-ca -addext keyUsage=critical,keyCertSign -keyout ca.key -out ca.pem"
LOOPBACK = (
    "-subj /CN=localhost -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE "
    f"-addext subjectAltName=DNS:localhost,IP:{HOST} -keyout loopback.key -out loopback.pem"
)


class Certificates:
    """PEM files in `folder`. The one certificate serves both a server and a client that must show one."""

    def __init__(self, folder: Path) -> None:
        folder = folder.resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for subject in (AUTHORITY, LOOPBACK):
            command = [find_program("openssl"), *NEW_CERTIFICATE.split(), *subject.split()]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        self.ca = folder / "ca.pem"
        self.certificate = folder / "loopback.pem"
        self.key = folder / "loopback.key"
        self.key_and_certificate = folder / "loopback-with-key.pem"
        self.key_and_certificate.write_text(self.key.read_text() + self.certificate.read_text())
