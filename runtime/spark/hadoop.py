"""Hadoop's settings are trimmed, since Spark compresses each for every scan and write, and unpacks it in every task."""

from py4j.java_gateway import JavaGateway, JavaObject

# The pattern keeps about 70 of over 1,100 settings. The rest are the defaults of YARN, MapReduce and object stores.
FOR_FILES = (
    r"^(io\.|file\.|fs\.\w+$|fs\.(AbstractFileSystem\.)?\w+\.impl|hadoop\.tmp\.dir|parquet\.|spark\."
    r"|mapreduce\.(output|fileoutputcommitter)\.)"
)
# With these settings, an environment may be reaching for more than local files.
EXTENSIONS = ("spark.hadoop.", "spark.jars", "spark.driver.extra")


def trim_settings(gateway: JavaGateway, context: JavaObject) -> None:
    # Loading this class reads all the defaults anew.
    gateway.jvm.org.apache.hadoop.mapreduce.Job.getInstance()
    settings = context.hadoopConfiguration()
    kept = settings.getValByRegex(FOR_FILES)
    settings.clear()
    for name in kept:
        settings.set(name, kept[name])
