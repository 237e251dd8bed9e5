"""TLS, client certificates, SASL and rights, on a broker of this file's own."""

import subprocess
from types import SimpleNamespace

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from deploy.kafka.broker import HOST, BrokerUnavailableError, LocalBroker, free_ports
from streamnb.consumers.cli import main

from ..support import Broker, unique, wait_until
from ..worker.rig import Rig, examples

SECRET = "s3cret-of-the-worker"
MODULES = {
    "PLAIN": "org.apache.kafka.common.security.plain.PlainLoginModule",
    "SCRAM": "org.apache.kafka.common.security.scram.ScramLoginModule",
}


def certificate(folder, name, *options):
    """Writes NAME.crt, NAME.key and NAME.pem, which holds both."""
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-days", "1"]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    parts = [(folder / f"{name}.{kind}").read_text() for kind in ("key", "crt")]
    (folder / f"{name}.pem").write_text("".join(parts))


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    keys = tmp_path_factory.mktemp("keys")
    for authority in ("ca", "stranger"):
        certificate(keys, authority, "-nodes", "-addext", "keyUsage=keyCertSign")
    signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    certificate(keys, "broker", "-nodes", *signed, "-addext", f"subjectAltName=IP:{HOST}")
    certificate(keys, "worker", "-passout", f"pass:{SECRET}", *signed)

    broker = LocalBroker()
    tls, sasl = (f"{HOST}:{port}" for port in free_ports(2))
    listeners = f"PLAINTEXT://{broker.bootstrap},SSL://{tls},SASL_SSL://{sasl}"
    own = "listener.name.sasl_ssl"
    users = f'user_worker="{SECRET}" user_guest="{SECRET}"'
    broker.settings |= {
        "listeners": f"{listeners},CONTROLLER://{broker.controller}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL"
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keys / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": keys / "ca.crt",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        f"{own}.plain.sasl.jaas.config": f"{MODULES['PLAIN']} required {users};",
        f"{own}.scram-sha-256.sasl.jaas.config": f"{MODULES['SCRAM']} required;",
        f"{own}.scram-sha-512.sasl.jaas.config": f"{MODULES['SCRAM']} required;",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:worker;User:CN=worker",
    }
    try:
        with broker:
            operator = Broker(broker.bootstrap)
            for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
                info = ScramCredentialInfo(mechanism, 4096)
                user = UserScramCredentialUpsertion("worker", info, SECRET.encode())
                operator.admin.alter_user_scram_credentials([user])["worker"].result()
            yield SimpleNamespace(operator=operator, keys=keys, tls=tls, sasl=sasl)
    except BrokerUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def rig(secured, client, tmp_path, monkeypatch):
    monkeypatch.setenv("KAFKA_PASSWORD", SECRET)
    return Rig(secured.operator, client, tmp_path)


def java_login(secured, mechanism, user="worker", authority="ca"):
    return f"""
        security.protocol=SASL_SSL
        sasl.mechanism={mechanism}
        config.providers=env
        config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
        sasl.jaas.config={MODULES[mechanism[:5]]} required \\
            username="{user}" \\
            password="${{env:KAFKA_PASSWORD}}";
        ssl.truststore.type=PEM
        ssl.truststore.location={secured.keys / authority}.crt
    """


def run(rig, address, properties, *options):
    (file := rig.folder / "client.properties").write_text(properties)
    return rig.catch_up("--bootstrap", address, "--kafka-config", file, *options)


@pytest.mark.parametrize("way", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "certificate"])
def test_one_file_serves_both_clients_and_its_secret_goes_nowhere(secured, rig, way, capfd):
    rig.label(examples(20))
    rig.ask(examples(3))
    if way == "certificate":
        properties = f"""
            security.protocol=SSL
            ssl.ca.location={secured.keys}/ca.crt
            ssl.keystore.type=PEM
            ssl.keystore.location={secured.keys}/worker.pem
            ssl.key.password={SECRET}
        """
        assert run(rig, secured.tls, properties) == 0
    else:
        assert run(rig, secured.sasl, java_login(secured, way), "--exactly-once") == 0
    assert (len(wait_until(rig.predictions)), rig.labels_saved()) == (3, 20)
    assert main(["inspect", "--state", str(rig.state), "--json"]) == 0
    assert SECRET not in "".join(capfd.readouterr())
    assert not any(SECRET.encode() in path.read_bytes() for path in rig.state.iterdir())
    assert {path.stat().st_mode & 0o077 for path in [rig.state, *rig.state.glob("*.snb")]} == {0}


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_a_wrong_password_gives_one_clear_line(secured, rig, mechanism, monkeypatch, capfd):
    monkeypatch.setenv("KAFKA_PASSWORD", "wr0ng")
    login = java_login(secured, mechanism)
    assert run(rig, secured.sasl, login, "-X", "default.api.timeout.ms=5000") == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert "sasl.password" in line
    assert "wr0ng" not in line
    # kafka-python does not always hear the broker's reason.
    assert rig.client == "kafka-python" or line == (
        f"error: Kafka at {secured.sasl} refused the login; "
        "check sasl.username, sasl.password and sasl.mechanism"
    )


def test_a_broker_that_another_authority_signed_is_refused(secured, rig, capfd):
    login = java_login(secured, "PLAIN", authority="stranger")
    assert run(rig, secured.sasl, login, "-X", "default.api.timeout.ms=5000") == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert "certificate verify failed" in line


def test_check_lists_each_missing_right_and_those_rights_suffice(secured, rig, capfd):
    def grant(kind, name, right):
        binding = AclBinding(kind, name, "LITERAL", "User:guest", "*", right, "ALLOW")
        admin = secured.operator.admin
        admin.create_acls([binding])[binding].result()
        # The broker learns of it a moment after the controller.
        wanted = AclBindingFilter(kind, name, "LITERAL", "User:guest", "*", right, "ALLOW")
        wait_until(lambda: admin.describe_acls(wanted).result())

    def run_as_guest(*options):
        return run(rig, secured.sasl, java_login(secured, "PLAIN", "guest"), *options)

    rig.labeled = rig.broker.create(unique("labeled"), config={"retention.ms": "-1"})
    rig.broker.create(rig.output)
    letters, group = f"{rig.output}.dead-letters", f"streamnb.{rig.output}"
    for topic in (rig.labeled, rig.output, letters):
        grant("TOPIC", topic, "DESCRIBE")
    assert run_as_guest("--check") == 1
    assert [line.split(";")[0] for line in capfd.readouterr().out.splitlines()] == [
        f"no right to read the topic {rig.labeled}",
        f"no right to see the retention of {rig.labeled}",
        f"no right to see the topic {rig.unlabeled}",
        f"no right to write the topic {rig.output}",
        f"there is no topic {letters}, and no right to make it",
        f"no right to use the group {group}",
    ]
    rig.broker.create(letters)
    for topic, right in [
        (rig.labeled, "DESCRIBE_CONFIGS"),
        (rig.output, "WRITE"),
        (letters, "WRITE"),
    ]:
        grant("TOPIC", topic, right)
    for kind, name in [("TOPIC", rig.labeled), ("TOPIC", rig.unlabeled), ("GROUP", group)]:
        grant(kind, name, "READ")
    rig.ask(examples(3))
    assert run_as_guest("--check") == 0
    assert run_as_guest() == 0
    assert len(rig.predictions()) == 3
    assert run_as_guest("--check", "--exactly-once") == 1
    assert "grant WRITE on transactional ids" in capfd.readouterr().out
