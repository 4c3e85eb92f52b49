"""Makes the stand-in take only a GitHub App's credentials."""

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from tests.support.standin.model import App


def install_app(github, folder, owners=("octo",)):
    """Returns the settings for `github.app`."""
    key = rsa.generate_private_key(65537, 2048)
    (folder / "app.pem").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()))
    public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    github.app, github.login = App("42", public, list(owners)), "helper[bot]"
    return {"id": 42, "privateKeyFile": "app.pem"}
