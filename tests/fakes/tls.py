"""A certificate authority of the tests' own, and a reverse proxy on loopback that ends TLS."""

import asyncio
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


class Authority:
    def __init__(self, folder, name="authority"):
        self._folder, self._name, self._key = folder, name, ec.generate_private_key(ec.SECP256R1())
        signs = x509.KeyUsage(*[False] * 5, True, True, False, False)  # certificates, and lists of revoked ones
        self.file = folder / f"{name}.pem"
        self.file.write_bytes(self._signed(name, self._key, 1, x509.BasicConstraints(True, None), signs))

    def server(self, host="localhost", days=1):
        """A server's side of TLS, with a certificate that ends so many days from now."""
        key, file = ec.generate_private_key(ec.SECP256R1()), self._folder / "server.pem"
        certificate = self._signed(host, key, days, x509.SubjectAlternativeName([x509.DNSName(host)]))
        file.write_bytes(certificate + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        return context

    def _signed(self, name, key, days, *extensions):
        now = datetime.now(UTC)
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (self._name, name))
        span = now - timedelta(days=7), now + timedelta(days=days)
        builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(), *span)
        for extension in extensions:
            builder = builder.add_extension(extension, True)
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        builder = builder.add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False
        )
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)


class TlsProxy:
    """Passes each connection on to the port of `behind`. A test may replace `context` at any time."""

    def __init__(self, behind, context):
        self._behind, self.context = behind, context
        self.received = bytearray()
        """All that clients have sent, decrypted."""
        self._loop = asyncio.new_event_loop()
        front = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        front.sni_callback = lambda connection, *_: setattr(connection, "context", self.context)
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=front))
        self.url = f"https://localhost:{self._server.sockets[0].getsockname()[1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._end(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _end(self):
        self._server.close()
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _serve(self, from_client, to_client):
        with suppress(OSError, asyncio.CancelledError):
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._behind.port)
            await asyncio.gather(_pass(from_client, to_server, self.received), _pass(from_server, to_client, []))
        to_client.close()


async def _pass(source, target, copy):
    try:
        while data := await source.read(65536):
            copy.extend(data)
            target.write(data)
            await target.drain()
    finally:
        target.close()
