"""Notes, checkpoints, DSSE and sshsig, against published vectors and other implementations."""

import base64
import hashlib
import json
import struct
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from google.protobuf import json_format
from hypothesis import given
from hypothesis import strategies as st
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey
from support.ledgers import needs_ssh_keygen, object_file
from support.mutations import json_mutants, mutants

import ledger
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.signing import dsse, keyfiles, note, sshsig
from ledger.signing.keys import PublicKey, SigningKey
from ledger.store import checkpoints

KEY, OTHER = SigningKey(), SigningKey()


def vectors(reference_data, name):
    return json.loads((reference_data / "vectors" / f"{name}.json").read_text())


def test_published_notes(reference_data):
    for case in vectors(reference_data, "signed_note"):
        parts = [key.split("+", 2) for key in case["verifier_keys"]]
        keys = [(name, PublicKey(base64.b64decode(raw)[1:])) for name, _, raw in parts]
        signed = case["note"].encode()
        assert note.open_verified(signed, keys, "it") == (case["text"], tuple(k for _, k in keys))
        assert note.open_verified(signed, keys[:1], "it")[1] == (keys[0][1],)
        with pytest.raises(LedgerError, match="bad signature"):
            note.open_verified(b"x" + signed, keys, "it")


def test_a_note_that_openssl_signed_by_the_specification():
    secret, text = Ed25519PrivateKey.generate(), "example.org/log\n7\n"
    key = PublicKey(secret.public_key().public_bytes_raw())
    key_id = hashlib.sha256(b"example.org/log\n\x01" + key.raw).digest()[:4]
    signature = base64.b64encode(key_id + secret.sign(text.encode())).decode()
    signed, keys = f"{text}\n— example.org/log {signature}\n".encode(), [("example.org/log", key)]
    assert note.open_verified(signed, keys, "it") == (text, (key,))
    with pytest.raises(LedgerError, match="bad signature"):
        note.open_verified(b"x" + signed, keys, "it")


def test_an_envelope_that_openssl_signed_by_the_specification():
    secret = Ed25519PrivateKey.generate()
    key = PublicKey(secret.public_key().public_bytes_raw())
    signature = secret.sign(b"DSSEv1 28 application/vnd.in-toto+json 2 {}")
    envelope = {
        "payload": "e30=",
        "payloadType": "application/vnd.in-toto+json",
        "signatures": [{"sig": base64.b64encode(signature).decode()}],
    }
    parsed = dsse.parse_statement(json.dumps(envelope).encode(), "it")
    assert (parsed.unverified_payload, parsed.signers([KEY.public, key])) == (b"{}", (key,))


def test_published_dsse(reference_data):
    case = vectors(reference_data, "dsse")
    envelope = dsse.parse_statement(
        json.dumps(case["envelope"]).encode(), "it", case["envelope"]["payloadType"]
    )
    assert dsse.pae(envelope.payload_type, envelope.unverified_payload) == case["pae"].encode()
    assert envelope.signers([KEY.public]) == ()


@given(st.binary(max_size=200))
def test_an_envelope_names_exactly_its_signers_in_either_alphabet(payload):
    sealed = json.loads(dsse.seal(payload, [KEY, KEY]))
    sealed["payload"] = base64.urlsafe_b64encode(payload).decode()
    sealed["signatures"][0]["keyid"] = OTHER.public.id
    envelope = dsse.parse_statement(json.dumps(sealed).encode(), "it")
    assert envelope.unverified_payload == payload
    assert envelope.signers([OTHER.public, KEY.public]) == (KEY.public,)


def test_a_mutated_envelope_never_yields_another_signed_payload():
    sealed, refused = dsse.seal(b"the payload", [KEY]), 0
    for mutant in (*mutants(sealed, 1, 600), *json_mutants(sealed, 1, 200)):
        try:
            envelope = dsse.parse_statement(mutant, "it")
            assert (
                not envelope.signers([KEY.public]) or envelope.unverified_payload == b"the payload"
            )
        except LedgerError:
            refused += 1
    assert refused > 400


def test_a_mutated_checkpoint_never_yields_another_signed_claim():
    claim = checkpoints.Checkpoint("example.org/log", 12, bytes(32))
    refused = 0
    for mutant in mutants(claim.signed(KEY), 2, 1000):
        try:
            checkpoints.signers(mutant, claim.origin, [KEY.public])
            assert checkpoints.unverified(mutant) == claim
        except LedgerError:
            refused += 1
    assert refused > 950


def test_a_mutated_sshsig_is_refused():
    signature = sshsig.sign(b"message", KEY)
    assert sshsig.signer(signature, b"message", "it") == KEY.public
    for mutant in mutants(signature, 3, 1000):
        if b"".join(mutant.split()) != b"".join(signature.split()):
            with pytest.raises(LedgerError):
                sshsig.signer(mutant, b"message", "it")


def test_a_small_order_key_verifies_nothing():
    identity = b"\1" + bytes(31)
    assert not PublicKey(identity).verifies(identity + bytes(32), b"any message")


@pytest.mark.parametrize(("namespace", "accepted"), [(sshsig.NAMESPACE, True), ("git", False)])
@needs_ssh_keygen
def test_openssh_s_signatures_count_only_in_our_namespace(new_key, namespace, accepted):
    private, public = new_key()
    private.chmod(0o600)
    command = ["ssh-keygen", "-Y", "sign", "-f", private, "-n", namespace]
    signature = subprocess.run(command, input=b"message", capture_output=True, check=True).stdout
    if accepted:
        assert [sshsig.signer(signature, b"message", "it")] == keyfiles.read_public(public)
    else:
        with pytest.raises(LedgerError, match="namespace"):
            sshsig.signer(signature, b"message", "it")


def test_other_libraries_accept_our_records_and_cosignatures(study):
    ledger.cosign("release", out="audit.json")
    [key] = keyfiles.read_public(study.release / "allowed_signers")
    theirs = SSlibKey(key.id, "ed25519", "ed25519", {"public": key.raw.hex()})
    digests = (study.release / "log.txt").read_text().split()
    paths = [*(object_file(study.release, d) for d in digests), study.release.parent / "audit.json"]
    assert len(paths) == 6
    for path in paths:
        envelope = Envelope.from_dict(json.loads(path.read_bytes()))
        assert list(envelope.verify([theirs], 1)) == [key.id]
        parsed = json_format.Parse(envelope.payload, statement_pb2.Statement())
        Statement.copy_from_pb(parsed).validate()


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_numbers_round_trip_exactly(number):
    read = documents.parse(documents.dump(number), "it")
    assert struct.pack("d", read) == struct.pack("d", number)
    assert type(read) is float


@pytest.mark.parametrize(
    "text",
    ["NaN", "1e999", '{"a":1,"a":2}', "[" * 70 + "]" * 70, "[" * 10**6, '"\\ud800"', "9" * 9999],
    ids=range(7),
)
def test_ambiguous_or_unbounded_json_is_refused(text):
    with pytest.raises(LedgerError):
        documents.parse(text.encode(), "it")
