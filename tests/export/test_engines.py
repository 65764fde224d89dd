"""The exports, run by real engines. Servers live in temporary folders and listen only on a Unix socket there."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from signal import SIGINT, SIGTERM

import pytest

from foldwise.export.pmml import to_pmml
from foldwise.export.sql import to_sql
from tests.export.databases import check_in_database, check_result, for_many_cases
from tests.export.models import binary_model, wide_case

pytestmark = pytest.mark.engines

SERVER_USER = "nobody" if os.geteuid() == 0 else None  # neither server will run as root


def program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.fail(
        f"{name} is missing; run scripts/engines.sh"
    )


@pytest.fixture(scope="module")
def folder():
    """Not pytest's own, which is closed to other users and can be too long a path for a socket."""
    with tempfile.TemporaryDirectory() as path:
        if SERVER_USER:
            shutil.chown(path, SERVER_USER)
        yield path


@contextmanager
def server(folder, set_up, serve, stop_signal, connect, not_ready):
    options = {"user": SERVER_USER, "cwd": folder}
    subprocess.run([program(set_up[0]), *set_up[1:]], check=True, **options)
    with subprocess.Popen([program(serve[0]), *serve[1:]], **options) as process:
        try:
            deadline = time.monotonic() + 60
            while True:
                try:
                    connection = connect()
                    break
                except not_ready:
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise
                    time.sleep(0.1)
            with connection:
                yield connection.cursor()
        finally:
            process.send_signal(stop_signal)


@pytest.fixture(scope="module")
def postgres(folder):
    import psycopg

    data = f"--pgdata={folder}/postgres"
    with server(
        folder,
        ["initdb", data, "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"],
        ["postgres", "-D", f"{folder}/postgres", "-k", folder, "-p", "5432", "-h", "", "-F", "--jit=off"],
        SIGINT,
        lambda: psycopg.connect(host=folder, port=5432, user="test", dbname="postgres", autocommit=True),
        psycopg.OperationalError,
    ) as cursor:
        yield cursor


@pytest.fixture(scope="module")
def mariadb(folder):
    import pymysql

    place, socket = ["--no-defaults", f"--datadir={folder}/mariadb"], f"{folder}/mariadb.sock"
    with server(
        folder,
        ["mariadb-install-db", *place, "--skip-test-db", "--auth-root-authentication-method=normal"],
        ["mariadbd", *place, f"--socket={socket}", "--skip-networking"],
        SIGTERM,
        lambda: pymysql.connect(unix_socket=socket, user="root", autocommit=True),
        pymysql.OperationalError,
    ) as cursor:
        cursor.execute("CREATE DATABASE scoring COLLATE utf8mb4_general_ci")
        cursor.execute("USE scoring")
        yield cursor


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


@for_many_cases(100)
def test_postgres(postgres, case):
    check_in_database(postgres, "postgres", case)


@for_many_cases(100)
def test_mariadb(mariadb, case):
    check_in_database(mariadb, "mysql", case)


def test_wide_tables(postgres, mariadb):
    check_in_database(postgres, "postgres", wide_case(900))
    check_in_database(mariadb, "mysql", wide_case(900))


@pytest.mark.parametrize("dialect", ["spark", "hive"])
@for_many_cases(20)
def test_spark(spark, dialect, case):
    from pyspark.sql import types

    kinds = {
        "text": types.StringType,
        "integer": types.LongType,
        "double": types.DoubleType,
        "boolean": types.BooleanType,
    }
    schema = types.StructType([types.StructField(name, kinds[kind]()) for name, kind in case.types.items()])
    spark.createDataFrame(case.rows, schema).createOrReplaceTempView("input")
    result = spark.sql(to_sql(case.model, dialect))
    check_result(case, result.columns, result.collect())


@for_many_cases(100)
def test_pmml(case):
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(to_pmml(case.model).encode()).verify()
    rows = [dict(zip(case.columns, row, strict=True)) for row in case.rows]
    case.check([evaluator.evaluate(row, nan_as_missing=False) for row in rows])


@pytest.mark.parametrize(("threshold", "expected"), [(0.5, 1), (None, 0)])
def test_pmml_settles_a_tie_as_predict_does(threshold, expected):
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(to_pmml(binary_model(threshold=threshold)).encode())
    assert evaluator.evaluate({})["prediction"] == expected
