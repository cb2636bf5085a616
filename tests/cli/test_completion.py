import subprocess

from support.command import COMMAND


def test_the_shell_completes_dags_and_tasks(sqlite_home):
    here = sqlite_home
    here.write('with DAG("d"):\n    EmptyOperator(task_id="t")')
    here.call("dags", "list")

    def offered(*words):
        typed = {"COMP_WORDS": " ".join(["tradewind", *words]), "COMP_CWORD": str(len(words))}
        env = here.env | typed | {"_TRADEWIND_COMPLETE": "complete_bash"}
        return subprocess.run([COMMAND], env=env, capture_output=True, text=True).stdout.split()

    assert offered("wh") == ["why"]
    assert offered("why", "") == ["d"]
    assert offered("tasks", "state", "d", "") == ["t"]
