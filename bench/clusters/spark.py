"""A Spark standalone master with two workers, from the pyspark package."""

import sysconfig
from pathlib import Path

from bench.clusters.daemons import HOST, LIGHT_JVM, Daemons, fetch_json
from bench.machine import CORES

HOME = Path(sysconfig.get_path("purelib")) / "pyspark"
WORKERS = 2


def start(daemons: Daemons, task_jvm: str) -> None:
    conf, events = daemons.folder / "spark-conf", daemons.folder / "logs" / "spark-events"
    master, pages = daemons.address(), daemons.address()
    defaults = {
        "spark.master": f"spark://{master}",
        "spark.master.rest.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.driver.host": HOST,
        "spark.driver.extraJavaOptions": LIGHT_JVM,
        "spark.executor.extraJavaOptions": task_jvm,
        "spark.executor.memory": "2g",
        "spark.local.dir": daemons.folder / "spark-data",
        "spark.locality.wait": 0,
        "spark.shuffle.io.retryWait": "1s",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events.as_uri(),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    conf.mkdir()
    events.mkdir()
    (conf / "spark-defaults.conf").write_text("".join(f"{n} {v}\n" for n, v in defaults.items()))
    (daemons.folder / "bin" / "spark-submit").symlink_to(HOME / "bin" / "spark-submit")
    daemons.environment |= {
        "SPARK_HOME": str(HOME),
        "SPARK_CONF_DIR": str(conf),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_HOSTNAME": HOST,
        "SPARK_DAEMON_JAVA_OPTS": LIGHT_JVM,
        "TEST_SPARK_PAGES": pages,
        "TEST_SPARK_EVENTS": str(events),
    }

    def spark_class(name: str, address: str, pages: str, *arguments: str) -> list[str]:
        ports = ["--port", address.partition(":")[2], "--webui-port", pages.partition(":")[2]]
        launcher = [str(HOME / "bin" / "spark-class"), f"org.apache.spark.deploy.{name}"]
        return [*launcher, "--host", HOST, *ports, *arguments]

    daemons.start("spark-master", spark_class("master.Master", master, pages))
    daemons.wait_until("Spark's master", lambda: fetch_json(pages, "/json/")["status"] == "ALIVE")
    for number in range(WORKERS):
        name = f"spark-worker-{number}"
        share = ["--cores", str(max(1, CORES // WORKERS)), "--memory", "2g"]
        places = ["--work-dir", str(daemons.folder / "logs" / name), f"spark://{master}"]
        addresses = daemons.address(), daemons.address()
        daemons.start(name, spark_class("worker.Worker", *addresses, *share, *places))
    daemons.wait_until("Spark", lambda: fetch_json(pages, "/json/")["aliveworkers"] == WORKERS)
