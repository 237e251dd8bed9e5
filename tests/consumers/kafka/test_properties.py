import re

import pytest

from streamnb.consumers.kafka.confluent.config import config as confluent_config
from streamnb.consumers.kafka.kafka_python.config import config as kafka_python_config
from streamnb.consumers.kafka.properties import Properties
from streamnb.consumers.kafka.property_lines import parse_properties
from streamnb.errors import SettingsError

LOGIN = {
    "security.protocol": "sasl_ssl",
    "sasl.mechanisms": "SCRAM-SHA-512",
    "sasl.username": "worker",
    "sasl.password": "s3cret",
}


def test_one_set_of_properties_serves_both_clients():
    properties = Properties("kafka:9092", {**LOGIN, "message.max.bytes": "50000", "acks": "all"})
    confluent = confluent_config(properties, "producer")
    python = kafka_python_config(properties, "producer")
    assert confluent["security.protocol"] == python["security_protocol"] == "SASL_SSL"
    assert confluent["sasl.mechanism"] == python["sasl_mechanism"] == "SCRAM-SHA-512"
    assert confluent["sasl.password"] == python["sasl_plain_password"] == "s3cret"
    assert confluent["message.max.bytes"] == python["max_request_size"] == 50000
    assert confluent["batch.size"] == python["batch_size"] == 50000
    assert python["ssl_context"].check_hostname
    assert "linger_ms" not in kafka_python_config(properties, "consumer")


@pytest.mark.parametrize(
    ("given", "way_out"),
    [
        ({"sasl.pasword": "s3cret"}, "did you mean sasl.password?"),
        ({"nonsense": "s3cret"}, "use only batch.size"),
        ({"acks": "1"}, "relies on acks=all"),
        ({"group.id": "s3cret"}, "use --group"),
        ({"ssl.truststore.password": "s3cret"}, "export the store as PEM"),
        (
            {"ssl.keystore.type": "JKS", "ssl.keystore.location": "s3cret"},
            "export the store as PEM",
        ),
        ({"sasl.jaas.config": 'a.Krb5LoginModule required key="s3cret";'}, "PlainLoginModule or"),
        ({"sasl.jaas.config": 'a.PlainLoginModule required password="s3cret'}, "with a username"),
        ({"sasl.password": "s3cret${env:NO_SUCH_NAME}"}, "needs the variable NO_SUCH_NAME"),
        ({"sasl.password": "${file:/s3cret:key}"}, "put the secret in a variable"),
        ({"config.providers": "file"}, "put the secret in a variable"),
        ({"linger.ms": "s3cret"}, "a whole number"),
        ({"sasl.password": "s3cret"}, "unless security.protocol is SASL_SSL or SASL_PLAINTEXT"),
        ({**LOGIN, "sasl.username": ""}, "needs the property sasl.username"),
        ({**LOGIN, "sasl.mechanisms": "GSSAPI"}, "PLAIN or SCRAM-SHA-256"),
        ({**LOGIN, "ssl.ca.location": "s3cret"}, "a PEM file that exists"),
    ],
)
def test_a_wrong_property_gives_the_way_out_and_no_value(given, way_out):
    with pytest.raises(SettingsError, match=re.escape(way_out)) as raised:
        Properties("kafka:9092", given)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("bootstrap", ["", "kafka:port", "kafka:99999", "user:s3cret@kafka:9092"])
def test_a_malformed_address_is_refused(bootstrap):
    with pytest.raises(SettingsError, match="HOST:PORT"):
        Properties(bootstrap, {})


def test_lines_are_split_at_the_first_equals_sign():
    lines = ["# comment", "", " sasl.password = a=b# "]
    assert parse_properties(lines, "line") == {"sasl.password": "a=b#"}
    with pytest.raises(SettingsError, match=r"^line 4 is not a property; write it as key=value$"):
        parse_properties([*lines, "sasl.password s3cret=="], "line")


JAAS = "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required"


@pytest.mark.parametrize(
    ("rest", "password"),
    [
        (['username="worker" password="a b;=c";'], "a b;=c"),
        (["\\", "  password='a\"b' \\", "  username=worker;"], 'a"b'),
        ([r'username="worker" password="a\\"b\\\\c\u00e9";'], 'a"b\\cé'),
        (['username="worker" password="${env:SECRET}";'], 'x" ${env:HOME} \\'),
    ],
)
def test_a_jaas_line_is_read_as_java_reads_it(rest, password, monkeypatch):
    monkeypatch.setenv("SECRET", password)
    lines = [f"{JAAS} {rest[0]}", *rest[1:], "security.protocol: SASL_SSL", "sasl.mechanism=PLAIN"]
    found = Properties("kafka:9092", parse_properties(lines, "line", escaped=True)).of("admin")
    assert (found["sasl.username"], found["sasl.password"]) == ("worker", password)
