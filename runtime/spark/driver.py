"""The driver is the module's JVM."""

import importlib.util
import json
import os
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from py4j.java_gateway import GatewayParameters, JavaGateway

from runtime.processes.process_tree import describe_exit
from runtime.spark import hadoop
from runtime.spark.cluster import cluster_settings, is_cluster, require_accepted
from runtime.spark.settings import ONE_MACHINE_SETTINGS, SETTINGS

OUT_OF_MEMORY_CODES = (3, 52)
OPENED_PACKAGES = (
    "java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util java.util.concurrent "
    "java.util.concurrent.atomic jdk.internal.ref sun.nio.ch sun.nio.cs sun.util.calendar"
)
JAVA_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UseParallelGC",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "-Xss4m",
    "--sun-misc-unsafe-memory-access=allow",
    "--enable-native-access=ALL-UNNAMED",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES.split()),
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
)


@dataclass(frozen=True)
class Address:
    """A Py4J gateway listens at this address."""

    port: int
    secret: str

    def connect(self) -> JavaGateway:
        return JavaGateway(
            gateway_parameters=GatewayParameters(port=self.port, auth_token=self.secret, auto_convert=True)
        )


class Driver:
    def __init__(self, java: list[str], memory_mb: int, master: str, scratch: Path, profile: dict[str, str]) -> None:
        """`java` is the program, and any options of the server's."""
        self._address_file = scratch / "gateway"
        settings = SETTINGS | {"spark.master": master}
        self._reads_only_files = not is_cluster(master) and not any(
            name.startswith(hadoop.EXTENSIONS) for name in profile
        )
        environment = os.environ | {"_PYSPARK_DRIVER_CONN_INFO_PATH": str(self._address_file)}
        if is_cluster(master):
            settings |= cluster_settings(master, profile)
            environment["SPARK_LOCAL_IP"] = settings.get("spark.driver.bindAddress", settings["spark.driver.host"])
        else:
            settings |= ONE_MACHINE_SETTINGS | profile
            environment |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
        # Anyone can read a command line, and the settings may hold a secret. Java reads JSON's escapes.
        properties = scratch / "spark.properties"
        properties.write_text("".join(f"{name}={json.dumps(value)[1:-1]}\n" for name, value in settings.items()))
        # spark-submit asks for an incubator module that a trimmed Java lacks.
        self._process = subprocess.Popen(
            [
                *java,
                *JAVA_OPTIONS,
                f"-Xmx{memory_mb}m",
                # Java would let short-lived objects take a third of the heap, and never give it back.
                f"-XX:MaxNewSize={memory_mb // 12}m",
                f"-Djava.io.tmpdir={scratch}",
                f"-Duser.home={scratch}",
                *("-cp", class_path()),
                "org.apache.spark.deploy.SparkSubmit",
                *("--properties-file", str(properties)),
                "pyspark-shell",
            ],
            # The JVM exits when this pipe closes.
            stdin=subprocess.PIPE,
            env=environment,
        )
        self.pid = self._process.pid

    def wait_until_ready(self) -> Address:
        """Waits for the JVM in a fork of the host. The host itself notices if the JVM ends first."""
        while not self._address_file.exists():
            time.sleep(0.02)
        written = self._address_file.read_bytes()
        self._address_file.unlink()
        port, length = struct.unpack_from("!ii", written)
        address = Address(port, written[8 : 8 + length].decode())
        gateway = address.connect()
        context = gateway.jvm.org.apache.spark.SparkContext.getOrCreate()
        require_accepted(context)
        if self._reads_only_files:
            hadoop.trim_settings(gateway, context)
        gateway.close()
        return address

    def disown(self) -> None:
        """Closes this process's end of the JVM's pipe, since a fork must not keep the JVM alive."""
        assert self._process.stdin
        self._process.stdin.close()


def jars_folder() -> Path:
    # The folder is found without importing PySpark, which takes a second that the JVM can use.
    pyspark = importlib.util.find_spec("pyspark")
    assert pyspark and pyspark.origin
    return Path(pyspark.origin).resolve().parent / "jars"


def class_path() -> str:
    return str(jars_folder() / "*")


def end_reason(code: int) -> str:
    if code in OUT_OF_MEMORY_CODES:
        return "Spark ran out of memory."
    return f"Spark's Java process ended ({describe_exit(code)})."
