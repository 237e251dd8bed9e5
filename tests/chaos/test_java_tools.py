"""Kafka's own command-line tools feed a worker, read it, and show its lag."""

import json
import subprocess
from pathlib import Path

from deploy.kafka.broker import jars_of

from ..consumers.conftest import bootstrap, broker  # noqa: F401
from ..consumers.support import REAL_CLIENTS, unique
from ..consumers.worker.rig import Rig, encoded, examples
from .test_campaign import slow

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]


@slow
def test_the_console_tools_work_with_each_codec_and_client(broker, tmp_path):  # noqa: F811
    def tool(name, *arguments, lines=()):
        java = [
            "java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            jars_of(Path(__file__).with_name("pom.xml")) / "*",
        ]
        command = [*java, f"org.apache.kafka.tools.{name}", "--bootstrap-server", broker.bootstrap]
        done = subprocess.run([*command, *arguments], input=b"\n".join(lines), capture_output=True)
        assert done.returncode == 0, done.stderr.decode()[-2000:]
        return done.stdout.decode().splitlines()

    rig = Rig(broker, None, tmp_path)
    for number, codec in enumerate(CODECS):
        for topic in (rig.labeled, rig.unlabeled):
            records = encoded(examples(20, 20 * number))
            tool("ConsoleProducer", "--topic", topic, "--compression-codec", codec, lines=records)
    for rig.client in REAL_CLIENTS:
        for codec in CODECS:
            rig.state, group = tmp_path / unique("state"), unique("group")
            assert rig.catch_up("--group", group, "-X", f"compression.type={codec}") == 0
            assert rig.labels_saved() == 100

    reading = ["--topic", rig.output, "--from-beginning", "--timeout-ms", "60000"]
    lines = tool("consumer.ConsoleConsumer", *reading, "--max-messages", "1000")
    predictions = [json.loads(line) for line in lines if line.startswith("{")]
    assert [each["id"] for each in predictions] == [f"m{number}" for number in range(100)] * 10
    assert {each["status"] for each in predictions} == {"ok"}

    rig.label(examples(3, 100))
    table = tool("consumer.group.ConsumerGroupCommand", "--describe", "--group", group)
    lags = {row[1]: row[5] for row in map(str.split, table) if row[:1] == [group]}
    assert lags == {rig.labeled: "3", rig.unlabeled: "0"}
