import io
import textwrap
import zipfile

from support.home import PRELUDE

PIPELINE = PRELUDE + textwrap.dedent("""
    with DAG("d"):
        @task
        def late(text):
            hold("gate")
            from kit.words import WORD
            note(WORD, text=text)
        late(BashOperator(task_id="read", bash_command="scripts/say.sh").output)
""")


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def release(word, **more):
    helpers = {"kit/__init__.py": "", "kit/words.py": f"WORD = {word!r}  # not an airflow DAG"}
    script = {"scripts/say.sh": f"echo {word} {{{{ dag.dag_id }}}}"}
    return zipped({"pipeline.py": "\ufeff" + PIPELINE, **helpers, **script, **more})


def test_a_task_keeps_its_version_when_the_archive_is_replaced_or_corrupt(home):
    (archive := home.dags / "team.zip").write_bytes(release("first"))
    standalone = home.start()
    run = home.trigger()
    home.await_note("gate")

    archive.write_bytes(release("second"))
    home.open("gate")
    assert run.await_end() == "success"
    assert home.trigger().await_end() == "success"

    archive.write_bytes(release("third")[:-40])
    standalone.await_line("team.zip, It is not a zip file that can be read")
    assert (last := home.trigger()).await_end() == "success"

    said = [(note["what"], note["text"]) for note in home.notes() if "text" in note]
    assert said == [("first", "first d"), ("second", "second d"), ("second", "second d")]
    assert "Running the last good version" in last.log("late")


def test_each_file_in_an_archive_fails_alone(home, import_errors):
    others = {"broken.py": "import airflow  # DAG\n1 / 0", "twin.py": PRELUDE + "d = DAG('d')"}
    (home.dags / "team.zip").write_bytes(release("first", **others))
    (home.dags / "data.zip").write_bytes(zipped({"rows.csv": "airflow,dag"}))
    home.open("gate")

    shown = home.call("dags", "test", "d").stdout

    assert home.notes("first") and "last good version" not in shown
    ((name, errors),) = import_errors().items()
    assert name == "team.zip"
    assert "broken.py, line 2: ZeroDivisionError" in errors
    assert f'File "{home.dags}/team.zip/broken.py", line 2' in errors
    assert "twin.py, line 2: DAG id 'd' is already defined in pipeline.py" in errors
