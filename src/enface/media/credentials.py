"""C2PA content credentials, which say that a video is synthetic."""

from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

import c2pa
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

SOURCE_TYPE = "http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"
OFFLINE = {"verify": {"remote_manifest_fetch": False, "ocsp_fetch": False}}
# No time server vouches for the signature, so it holds only as long as its certificate.
VALID_FOR = timedelta(days=100 * 365)
KEY_USES = (
    "digital_signature", "content_commitment", "key_encipherment", "data_encipherment",
    "key_agreement", "key_cert_sign", "crl_sign", "encipher_only", "decipher_only",
)  # fmt: skip


def sign_as_synthetic(path: Path) -> None:
    """Rewrite an MP4 with credentials. Its key is used once, so it links no two videos."""
    created = {"action": "c2pa.created", "digitalSourceType": SOURCE_TYPE}
    manifest = {
        "claim_generator_info": [{"name": "enface", "version": version("enface")}],
        "assertions": [{"label": "c2pa.actions", "data": {"actions": [created]}}],
    }
    signed = path.with_suffix(".signed")
    try:
        with (
            c2pa.Context.from_dict(OFFLINE) as context,
            c2pa.Builder(manifest, context) as builder,
            _signer() as signer,
            path.open("rb") as plain,
            signed.open("w+b") as marked,
        ):
            builder.sign(signer, "video/mp4", plain, marked)
        signed.replace(path)
    except c2pa.C2paError as error:  # it wraps the system's errors, such as a full disk
        raise OSError(f"its content credentials failed ({error})") from error
    finally:
        signed.unlink(missing_ok=True)


def _signer() -> c2pa.Signer:
    """C2PA refuses a self-signed certificate, so a second key vouches for the first."""
    key, issuer_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string("CN=enface avatar,O=enface"))
        .issuer_name(x509.Name.from_rfc4514_string("CN=enface local issuer,O=enface"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + VALID_FOR)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), True)
        .add_extension(x509.KeyUsage(**{use: use == KEY_USES[0] for use in KEY_USES}), True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION]), False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()), False
        )
        .sign(issuer_key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return c2pa.Signer.from_info(
        c2pa.C2paSignerInfo(c2pa.C2paSigningAlg.ES256, certificate.public_bytes(pem), secret, None)
    )
