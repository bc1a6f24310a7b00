"""A certificate authority for tests, and the certificates that it gives to their servers."""

import ipaddress
import secrets
import shutil
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

PEM = serialization.Encoding.PEM


@dataclass(frozen=True)
class Issued:
    certificate: Path
    key: Path

    def context(self):
        """For a server in Python."""
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self.certificate, self.key)
        return context


class Authority:
    """`pem` is what a connection takes as its certificate, and `file` holds the same."""

    def __init__(self, folder):
        self._folder, self._key = Path(folder), ec.generate_private_key(ec.SECP256R1())
        self._name = _name(label := f"authority-{secrets.token_hex(4)}")
        # Python's strict checks want an authority to say that it signs certificates.
        usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        self.pem = self._signed(self._name, self._key, 2, [x509.BasicConstraints(True, None), usage], []).decode()
        self.file = self._folder / f"{label}.pem"
        self.file.write_text(self.pem)

    def issue(self, *names, folder=None, owner=None, expired=False):
        """For 127.0.0.1, unless `names` are given. A database wants its key to belong to its account, `owner`."""
        names, key = names or ("127.0.0.1",), ec.generate_private_key(ec.SECP256R1())
        purpose = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
        others = [x509.SubjectAlternativeName(map(_alternative, names)), purpose]
        stem = Path(folder or self._folder) / f"server-{secrets.token_hex(4)}"
        issued = Issued(stem.with_suffix(".pem"), stem.with_suffix(".key"))
        issued.certificate.write_bytes(self._signed(_name(names[0]), key, -1 if expired else 2, [], others))
        issued.key.write_bytes(key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        issued.key.chmod(0o600)
        if owner:
            shutil.chown(issued.key, owner, owner)
        return issued

    def _signed(self, subject, key, days, critical, others):
        now, public = datetime.now(UTC), key.public_key()
        period = now - timedelta(days=2), now + timedelta(days=days)
        builder = x509.CertificateBuilder(self._name, subject, public, x509.random_serial_number(), *period)
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        for extension in (*critical, *others, signer, x509.SubjectKeyIdentifier.from_public_key(public)):
            builder = builder.add_extension(extension, critical=extension in critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM)


def _name(common):
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common)])


def _alternative(name):
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)
