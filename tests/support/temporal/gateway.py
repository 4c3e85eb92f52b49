"""TLS in front of the development server, which has none, and a network namespace for a worker."""

import asyncio
import datetime
import itertools
import os
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

SERVER_NAME = "temporal.test"
_LINKS = itertools.count()


class Authority:
    def __init__(self, folder):
        folder.mkdir(parents=True)
        self.folder, self.key = folder, ec.generate_private_key(ec.SECP256R1())
        self.file = self._certify("authority", self.key)

    def issue(self, name):
        """Returns the certificate's file and its key's."""
        key, file = ec.generate_private_key(ec.SECP256R1()), self.folder / f"{name}.key"
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        file.write_bytes(key.private_bytes(serialization.Encoding.PEM, *plain))
        return self._certify(name, key), file

    def _certify(self, name, key):
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("authority", name))
        made = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        made = made.add_extension(x509.BasicConstraints(ca=key is self.key, path_length=None), critical=True)
        made = made.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        file = self.folder / f"{name}.pem"
        file.write_bytes(made.sign(self.key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))
        return file

    def settings_for(self, name):
        certificate, key = self.issue(name)
        return {"certFile": str(certificate), "keyFile": str(key), "caFile": str(self.file), "serverName": SERVER_NAME}


@contextmanager
def gateway(host, server, authority, wants_certificate=True):
    """Yields its address."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.file)
    context.load_cert_chain(*authority.issue(SERVER_NAME))
    context.verify_mode = ssl.CERT_REQUIRED if wants_certificate else ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
                await writer.drain()
        writer.close()

    async def relay(reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            answers, requests = await asyncio.open_connection("127.0.0.1", server.port)
            await asyncio.gather(copy(reader, requests), copy(answers, writer))
        writer.transport.abort()

    async def close():
        listener.close()
        relays = asyncio.all_tasks() - {asyncio.current_task()}
        for task in relays:
            task.cancel()
        await asyncio.gather(*relays, return_exceptions=True)

    loop = asyncio.new_event_loop()
    listener = loop.run_until_complete(asyncio.start_server(relay, host, 0, ssl=context))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"{host}:{listener.sockets[0].getsockname()[1]}"
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result(10)
        loop.call_soon_threadsafe(loop.stop)


def _ip(*args):
    subprocess.run(["ip", *args], check=True)


class Network(NamedTuple):
    name: str  # of the namespace, and of its link's outer end
    outside: str  # the only address that can be reached from it

    def around(self, argv):
        return [shutil.which("ip"), "netns", "exec", self.name, *argv]

    def drop_everything(self, is_cut):
        """Packets vanish without a word, as in a real partition."""
        _ip("-n", self.name, "link", "set", "inner", "arp", "off" if is_cut else "on")
        _ip("-n", self.name, "neighbour", "flush", "all")
        _ip("link", "set", self.name, "down" if is_cut else "up")


@contextmanager
def network():
    """Its addresses are of the range that is set aside for tests."""
    number = (os.getpid() * 8 + next(_LINKS)) % (1 << 14)
    name, prefix, first = f"loop{number}", f"198.18.{number >> 6}", (number & 63) * 4
    _ip("netns", "add", name)
    try:
        _ip("link", "add", name, "type", "veth", "peer", "name", "inner", "netns", name)
        _ip("address", "add", f"{prefix}.{first + 1}/30", "dev", name)
        _ip("link", "set", name, "up")
        _ip("-n", name, "address", "add", f"{prefix}.{first + 2}/30", "dev", "inner")
        _ip("-n", name, "link", "set", "inner", "up")
        yield Network(name, f"{prefix}.{first + 1}")
    finally:
        _ip("netns", "delete", name)
