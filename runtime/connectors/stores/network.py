"""These words say why a server of files could not be reached. They repeat no URL, whose query may hold a token."""

import socket
import ssl
from collections.abc import Iterator

from runtime.refusal import Refused


def unreachable(host: str, error: BaseException) -> Refused:
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Refused(
                f"The certificate of {host} is not trusted: {cause.verify_message.rstrip('.')}. "
                "Check the host's name, or give the connection the certificate of its authority."
            )
        if isinstance(cause, socket.gaierror):
            return Refused(f"The host {host} is not known. Check its name.")
        if isinstance(cause, ConnectionRefusedError):
            return Refused(f"The host {host} refused the connection. Check the port, and that the server is running.")
        if isinstance(cause, TimeoutError):
            return Refused(f"The host {host} did not answer in time. Check the address, and any firewall between.")
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
            return Refused(f"No TLS connection to the host {host} could be made ({cause.reason}). Check the port.")
        if isinstance(cause, OSError) and cause.strerror:
            return Refused(f"The connection to the host {host} failed: {cause.strerror}.")
    return Refused(f"The connection to the host {host} was cut off before the answer was whole.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
