CREATE TABLE tw_schema ( version_num VARCHAR(32) NOT NULL, PRIMARY KEY (version_num) );
INSERT INTO tw_schema VALUES ('0001');
CREATE TABLE tw_lease ( epoch INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, name VARCHAR(250) NOT NULL, holder BLOB NOT NULL, expires DOUBLE NOT NULL );
INSERT INTO tw_lease VALUES (2,'parser',CAST('{"host":"recorder","process":{"machine":"recorder","pid":29477,"started":"1337339"}}' AS BLOB),0.0);
CREATE TABLE tw_inbox ( id INTEGER NOT NULL, shard VARCHAR(250) NOT NULL, run INTEGER, format INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (id) );
INSERT INTO tw_inbox VALUES (1,'main',68719476755,1,CAST('{"type":"AttemptStarted","attempt":68719476765,"at":"2027-01-01T03:37:37.587721Z"}' AS BLOB));
INSERT INTO tw_inbox VALUES (2,'main',68719476755,1,CAST('{"type":"AttemptEnded","attempt":68719476765,"at":"2027-01-01T03:37:37.595296Z","report":{"outcome":"success"}}' AS BLOB));
INSERT INTO tw_inbox VALUES (3,'main',NULL,1,CAST('{"type":"DagChanged","dag_id":"added"}' AS BLOB));
INSERT INTO tw_inbox VALUES (4,'main',NULL,1,CAST('{"type":"CreateRun","run":{"id":0,"dag_id":"awaited","run_id":"ordered","run_type":"manual","state":"queued","logical_date":"2024-01-01T00:00:00Z","data_interval_start":null,"data_interval_end":null,"run_after":"2024-01-01T00:00:00Z","conf":"e30=","queued_at":null,"start_date":null,"end_date":null,"reason":null,"error":null,"backfill":null,"scope":[],"triggered_by":null,"triggering_user_name":null,"bundle_version":null,"pinned_version":null,"imported_at":null,"log_template":null},"key":"left-CreateRun"}' AS BLOB));
INSERT INTO tw_inbox VALUES (5,'main',NULL,1,CAST('{"type":"ClearRun","dag_id":"cron_interval","run_id":"scheduled__2024-01-02T00:00:00+00:00","tasks":{},"conf":null,"on_latest":null,"key":"left-ClearRun"}' AS BLOB));
INSERT INTO tw_inbox VALUES (6,'main',NULL,1,CAST('{"type":"MarkTasks","dag_id":"cron_trigger","run_id":"scheduled__2024-01-01T00:00:00+00:00","tasks":{"task_ids":["t"]},"state":"failed","by":"operator","revives":{"task_ids":[]},"key":"left-MarkTasks"}' AS BLOB));
INSERT INTO tw_inbox VALUES (7,'main',NULL,1,CAST('{"type":"ForceTask","dag_id":"delta_interval","run_id":"scheduled__2024-02-01T00:00:00+00:00","task_id":"t","map_index":-1,"key":"left-ForceTask"}' AS BLOB));
INSERT INTO tw_inbox VALUES (8,'main',NULL,1,CAST('{"type":"FailRun","dag_id":"delta_trigger","run_id":"scheduled__2024-01-01T00:00:00+00:00","reason":"marked_failed","key":"left-FailRun"}' AS BLOB));
INSERT INTO tw_inbox VALUES (9,'main',NULL,1,CAST('{"type":"DeleteRuns","dag_id":"events","runs":[68719476742],"run_id":null,"key":"left-DeleteRuns"}' AS BLOB));
INSERT INTO tw_inbox VALUES (10,'main',NULL,1,CAST('{"type":"ResetDag","dag_id":"continuous","by":"operator","key":"left-ResetDag"}' AS BLOB));
INSERT INTO tw_inbox VALUES (11,'main',NULL,1,CAST('{"type":"SetBackfill","dag_id":"backfilled","backfill":1,"state":"cancelled","key":"left-SetBackfill"}' AS BLOB));
INSERT INTO tw_inbox VALUES (12,'main',NULL,1,CAST('{"type":"AddAssetEvent","emission":{"asset":{"name":"trades","uri":"trades"}},"key":"left-AddAssetEvent"}' AS BLOB));
INSERT INTO tw_inbox VALUES (13,'main',NULL,1,CAST('{"type":"WithdrawAssetEvents","dag_id":"watching","uri":"trades","before":null,"key":"left-WithdrawAssetEvents"}' AS BLOB));
INSERT INTO tw_inbox VALUES (14,'main',NULL,1,CAST('{"type":"SetPaused","dag_id":"once","paused":true,"by":"operator","drains":false,"passes_over":null,"key":"left-SetPaused"}' AS BLOB));
INSERT INTO tw_inbox VALUES (15,'main',NULL,1,CAST('{"type":"TakeOver","dag_id":"added","rules":null,"passes_over":null,"paused":null,"key":"left-TakeOver"}' AS BLOB));
INSERT INTO tw_inbox VALUES (16,'main',NULL,1,CAST('{"type":"SetPool","pool":{"name":"ordered","slots":3,"description":"","include_deferred":false},"key":"left-SetPool"}' AS BLOB));
INSERT INTO tw_inbox VALUES (17,'main',NULL,1,CAST('{"type":"DeletePool","name":"spare","key":"left-DeletePool"}' AS BLOB));
CREATE TABLE tw_reply ( "key" VARCHAR(64) NOT NULL, refusal TEXT, at DATETIME NOT NULL, PRIMARY KEY ("key") );
INSERT INTO tw_reply VALUES ('41c8864dec7f4bfaa6e1bc12bbdf4a6e',NULL,'2027-01-01 03:37:33.701768');
INSERT INTO tw_reply VALUES ('f8144c04bc9c447891506519e8cb51ac',NULL,'2027-01-01 03:37:34.481721');
INSERT INTO tw_reply VALUES ('b8ad416e46b0447e996a499f70e1fc90',NULL,'2027-01-01 03:37:35.251585');
INSERT INTO tw_reply VALUES ('757a326a9758471982ff8db582e58bbb',NULL,'2027-01-01 03:37:36.051758');
INSERT INTO tw_reply VALUES ('7c3d24d3a7e64f38b87d086f33070bba',NULL,'2027-01-01 03:37:36.830865');
INSERT INTO tw_reply VALUES ('e167bbb402a24e07aaaf999e01968101',NULL,'2027-01-01 03:37:37.490498');
CREATE TABLE tw_file ( path VARCHAR(750) NOT NULL, digest VARCHAR(64) NOT NULL, parsed_at DATETIME NOT NULL, problems BLOB NOT NULL, missing_since DATETIME, footprint BLOB, provenance BLOB, PRIMARY KEY (path) );
INSERT INTO tw_file VALUES ('@HOME@/dags/probe.py','67e9aa3587348676681a64a994d5aa1301e0e3d00113343c49888e50f30c63c2','2027-01-01 03:37:32.011839',CAST('[]' AS BLOB),NULL,CAST('{"name":"dags/probe.py"}' AS BLOB),NULL);
INSERT INTO tw_file VALUES ('@HOME@/dags/samples.py','6eaa476b0dda81c4fb467469b303850def4443625a6b50617c2c3361aac92229','2027-01-01 03:37:32.231223',CAST('[]' AS BLOB),NULL,CAST('{"name":"dags/samples.py"}' AS BLOB),NULL);
INSERT INTO tw_file VALUES ('@HOME@/dags/pipelines.py','55b72507a9b27b3f206eee7775d3a7a38dc8099d36c1fcd9d20dc84041a2f26f','2027-01-01 03:37:32.240904',CAST('[]' AS BLOB),NULL,CAST('{"name":"dags/pipelines.py","companions":{"dags/probe.py":"67e9aa3587348676681a64a994d5aa1301e0e3d00113343c49888e50f30c63c2","dags/samples.py":"6eaa476b0dda81c4fb467469b303850def4443625a6b50617c2c3361aac92229"}}' AS BLOB),NULL);
INSERT INTO tw_file VALUES ('@HOME@/dags/schedules.py','026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316','2027-01-01 03:37:32.296175',CAST('[]' AS BLOB),NULL,CAST('{"name":"dags/schedules.py"}' AS BLOB),NULL);
INSERT INTO tw_file VALUES ('@HOME@/dags/added.py','f2b59683334adecf304f4c8b6465ef23ba3075875be577674b01065b2e3b205f','2027-01-01 03:37:37.823965',CAST('[]' AS BLOB),NULL,CAST('{"name":"dags/added.py"}' AS BLOB),NULL);
CREATE TABLE tw_source ( digest VARCHAR(64) NOT NULL, content BLOB NOT NULL, PRIMARY KEY (digest) );
INSERT INTO tw_source VALUES ('55b72507a9b27b3f206eee7775d3a7a38dc8099d36c1fcd9d20dc84041a2f26f',CAST('"""A run that has ended, and one that is caught with a task at each stage."""

from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Asset, BaseHook, Variable, task
from probe import hold
from samples import VALUES

FOR_EVER = timedelta(days=36500)

with DAG("finished", params={"region": "emea"}, tags=["recorded"]):

    @task(outlets=[Asset("trades", extra={"desk": "fx"})])
    def produce(ti, task_state_store):
        print("Produced the samples.")
        ti.xcom_push("samples", VALUES)
        task_state_store.set("cursor", {"page": 2})
        return [1, 2]

    @task
    def multiply(x, y):
        return x * y

    products = multiply.expand(x=produce(), y=[10])
    products >> BashOperator(
        task_id="show", bash_command="echo {{ dag_run.conf }} {{ ti.xcom_pull(''multiply'') | list }}"
    )

with DAG("awaited"):
    EmptyOperator(task_id="t")

with DAG("unfinished"):

    @task(pool="held")
    def reported():
        return "by the inbox"

    @task
    def spooled():
        print("Not shipped yet.")
        hold("spooled")
        return "by the spool"

    @task(sla=FOR_EVER)
    def verify(results, ti):
        assert results == ["by the inbox", "by the spool"]
        found = ti.xcom_pull("produce", dag_id="finished", key="samples", run_id="first")
        assert [(type(each), each) for each in found] == [(type(each), each) for each in VALUES]
        assert Variable.get("region") == "emea"
        assert BaseHook.get_connection("ledger").password == "throwaway"

    awaiting = {"external_dag_id": "awaited", "timeout": FOR_EVER, "poke_interval": 1}
    [
        ExternalTaskSensor(task_id="deferred", deferrable=True, **awaiting),
        ExternalTaskSensor(task_id="paused", **awaiting),
        ApprovalOperator(task_id="asking", subject="Go on?", sla=timedelta(milliseconds=1)),
    ] >> verify([reported(), spooled()])
' AS BLOB));
INSERT INTO tw_source VALUES ('026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',CAST('"""Each kind of schedule. All have ended or are paused, so that today''s date adds no run."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.providers.standard.triggers.file import FileDeleteTrigger
from airflow.sdk import DAG, Asset, AssetAlias, AssetWatcher
from airflow.timetables.base import DagRunInfo, Timetable
from airflow.timetables.events import EventsTimetable
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable, DeltaTriggerTimetable
from dateutil.relativedelta import relativedelta

DAY = datetime(2024, 1, 1, tzinfo=UTC)


class OneDay(Timetable):
    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        return None if last_automated_data_interval else DagRunInfo.exact(DAY)


flag = Asset("flag", watchers=[AssetWatcher("file", FileDeleteTrigger("/data/flag"))])
ENDED = {
    "once": "@once",
    "cron_interval": CronDataIntervalTimetable("0 0 * * *", "Europe/London"),
    "cron_trigger": CronTriggerTimetable("0 0 * * *", timezone="UTC"),
    "delta_interval": DeltaDataIntervalTimetable(relativedelta(months=1)),
    "delta_trigger": DeltaTriggerTimetable(timedelta(days=1)),
    "events": EventsTimetable([DAY]),
    "custom": OneDay(),
}
PAUSED = {"continuous": "@continuous", "watching": flag & (Asset("trades") | AssetAlias("reports"))}

for name, schedule in (ENDED | PAUSED).items():
    with DAG(
        name,
        schedule=schedule,
        start_date=DAY,
        end_date=DAY,
        catchup=True,
        max_active_runs=1,
        is_paused_upon_creation=name in PAUSED,
    ):
        EmptyOperator(task_id="t")

with DAG("listening", schedule=[Asset("trades")]):
    EmptyOperator(task_id="t")

with DAG("backfilled", schedule="@daily", start_date=DAY, end_date=DAY + timedelta(days=9)):
    # The second date waits, so that the backfill is caught under way.
    PythonSensor(
        task_id="t",
        python_callable=lambda ds: ds == "2024-01-01",
        mode="reschedule",
        poke_interval=timedelta(days=36500),
        timeout=timedelta(days=73000),
    )
' AS BLOB));
INSERT INTO tw_source VALUES ('f2b59683334adecf304f4c8b6465ef23ba3075875be577674b01065b2e3b205f',CAST('from airflow.sdk import DAG

dag = DAG(''added'')
' AS BLOB));
CREATE TABLE tw_dag ( dag_id VARCHAR(250) NOT NULL, fileloc VARCHAR(750) NOT NULL, presence VARCHAR(32) NOT NULL, provenance BLOB, spec BLOB NOT NULL, source VARCHAR(64) NOT NULL, stamp INTEGER NOT NULL, is_paused BOOLEAN NOT NULL, paused_by TEXT, paused_at DATETIME, drains BOOLEAN NOT NULL, pinned_rules INTEGER, last_interval_start DATETIME, last_interval_end DATETIME, next_logical_date DATETIME, next_run_after DATETIME, consecutive_failures INTEGER NOT NULL, error TEXT, sla_cursor TEXT, restless_parses INTEGER, PRIMARY KEY (dag_id) );
INSERT INTO tw_dag VALUES ('finished','@HOME@/dags/pipelines.py','present',NULL,CAST('{"dag_id":"finished","fileloc":"@HOME@/dags/pipelines.py","line":15,"tasks":[{"task_id":"produce","operator":"@task","line":28,"owner":"airflow","retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","priority":3,"queue":"default","weight_rule":"downstream","outlets":["trades"]},{"task_id":"multiply","operator":"@task","line":28,"owner":"airflow","upstream":["produce"],"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","priority":2,"queue":"default","map_length":{"type":"CombinedLength","by":"product","parts":[{"type":"OutputLength","task_id":"produce"},{"type":"FixedLength","length":1}]},"weight_rule":"downstream"},{"task_id":"show","operator":"BashOperator","line":29,"owner":"airflow","upstream":["multiply"],"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Never"},"assets":[{"name":"trades","uri":"trades","extra":"{\"desk\": \"fx\"}"}],"restriction":{"earliest":null,"latest":null,"catchup":false},"params":"{\"region\": {\"schema\": {}, \"value\": \"emea\"}}","tags":["recorded"],"operators":{"@task":{"module":"tradewind.operators.decorators","class_name":"_PythonDecoratedOperator","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#fff","ui_fgcolor":"#000","links":[]},"BashOperator":{"module":"tradewind.operators.bash","class_name":"BashOperator","template_fields":["bash_command","env","cwd"],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'55b72507a9b27b3f206eee7775d3a7a38dc8099d36c1fcd9d20dc84041a2f26f',2006515135456,0,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('awaited','@HOME@/dags/pipelines.py','present',NULL,CAST('{"dag_id":"awaited","fileloc":"@HOME@/dags/pipelines.py","line":33,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":34,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Never"},"restriction":{"earliest":null,"latest":null,"catchup":false},"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'55b72507a9b27b3f206eee7775d3a7a38dc8099d36c1fcd9d20dc84041a2f26f',11382585778045,0,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('unfinished','@HOME@/dags/pipelines.py','present',NULL,CAST('{"dag_id":"unfinished","fileloc":"@HOME@/dags/pipelines.py","line":36,"tasks":[{"task_id":"deferred","operator":"ExternalTaskSensor","line":58,"owner":"airflow","is_sensor":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","priority":2,"queue":"default","weight_rule":"downstream"},{"task_id":"paused","operator":"ExternalTaskSensor","line":59,"owner":"airflow","is_sensor":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","priority":2,"queue":"default","weight_rule":"downstream"},{"task_id":"asking","operator":"ApprovalOperator","line":60,"owner":"airflow","sla":0.001,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","priority":2,"queue":"default","weight_rule":"downstream"},{"task_id":"reported","operator":"@task","line":61,"owner":"airflow","retry_delay":300.0,"retry_backoff":0.0,"pool":"held","priority":2,"queue":"default","weight_rule":"downstream"},{"task_id":"spooled","operator":"@task","line":61,"owner":"airflow","retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","priority":2,"queue":"default","weight_rule":"downstream"},{"task_id":"verify","operator":"@task","line":61,"owner":"airflow","upstream":["asking","deferred","paused","reported","spooled"],"sla":3153600000.0,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Never"},"restriction":{"earliest":null,"latest":null,"catchup":false},"params":"{}","operators":{"ExternalTaskSensor":{"module":"tradewind.operators.external_task","class_name":"ExternalTaskSensor","template_fields":["external_dag_id","external_task_id","external_task_ids","external_task_group_id"],"ui_color":"#fff","ui_fgcolor":"#000","links":["External DAG"]},"ApprovalOperator":{"module":"tradewind.operators.hitl","class_name":"ApprovalOperator","template_fields":["subject","body"],"ui_color":"#fff","ui_fgcolor":"#000","links":[]},"@task":{"module":"tradewind.operators.decorators","class_name":"_PythonDecoratedOperator","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'55b72507a9b27b3f206eee7775d3a7a38dc8099d36c1fcd9d20dc84041a2f26f',11781430848177,0,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,0,NULL,'{"since":null,"last":null,"next":null}',NULL);
INSERT INTO tw_dag VALUES ('once','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"once","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Once"},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":false,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',8867994180456,0,NULL,NULL,0,3,'2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('cron_interval','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"cron_interval","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"CronInterval","expression":"0 0 * * *","timezone":"Europe/London"},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":false,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',15932748672783,0,NULL,NULL,0,3,'2024-01-01 00:00:00.000000','2024-01-02 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('cron_trigger','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"cron_trigger","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"CronTrigger","expressions":["0 0 * * *"],"timezone":"UTC","interval":0.0,"run_immediately":false},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":false,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',4151643624103,0,NULL,NULL,0,3,'2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('delta_interval','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"delta_interval","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"DeltaInterval","delta":{"months":1,"seconds":0.0}},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":false,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',10944824763151,0,NULL,NULL,0,3,'2024-01-01 00:00:00.000000','2024-02-01 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('delta_trigger','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"delta_trigger","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"DeltaTrigger","delta":86400.0,"interval":0.0},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":false,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',13869400961384,0,NULL,NULL,0,3,'2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('events','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"events","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Events","moments":["2024-01-01T00:00:00Z"],"restrict_to_events":false,"description":null},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":false,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',3343429794084,0,NULL,NULL,0,3,'2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('custom','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"custom","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Custom","summary":"OneDay","after":null,"upcoming":[{"interval":{"start":"2024-01-01T00:00:00Z","end":"2024-01-01T00:00:00Z"},"run_after":"2024-01-01T00:00:00Z","run_id":"scheduled__2024-01-01T00:00:00+00:00"},null],"error":null,"due":1},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":false,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',12631319648845,0,NULL,NULL,0,3,'2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('continuous','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"continuous","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Continuous"},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":true,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',9569549730225,1,NULL,'2027-01-01 03:37:32.296175',0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('watching','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"watching","fileloc":"@HOME@/dags/schedules.py","line":36,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":45,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-01T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Never"},"awaits":{"type":"Combination","needs":"all","parts":[{"type":"AssetKey","by":"uri","value":"flag"},{"type":"Combination","needs":"any","parts":[{"type":"AssetKey","by":"uri","value":"trades"},{"type":"AssetKey","by":"alias","value":"reports"}]}]},"assets":[{"name":"flag","uri":"flag","extra":"{}","watchers":[{"name":"file","trigger_class":"tradewind.operators.files.FileDeleteTrigger","trigger_kwargs":"eyJmaWxlcGF0aCI6Ii9kYXRhL2ZsYWciLCJwb2tlX2ludGVydmFsIjo1LjB9"}]},{"name":"trades","uri":"trades","extra":"{}"}],"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-01T00:00:00Z","catchup":true},"max_active_runs":1,"is_paused_upon_creation":true,"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',13051764224917,1,NULL,'2027-01-01 03:37:32.296175',0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('listening','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"listening","fileloc":"@HOME@/dags/schedules.py","line":47,"tasks":[{"task_id":"t","operator":"EmptyOperator","line":48,"owner":"airflow","is_empty":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"Never"},"awaits":{"type":"AssetKey","by":"uri","value":"trades"},"assets":[{"name":"trades","uri":"trades","extra":"{}"}],"restriction":{"earliest":null,"latest":null,"catchup":false},"params":"{}","operators":{"EmptyOperator":{"module":"tradewind.operators.empty","class_name":"EmptyOperator","template_fields":[],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',8524556768768,0,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('backfilled','@HOME@/dags/schedules.py','present',NULL,CAST('{"dag_id":"backfilled","fileloc":"@HOME@/dags/schedules.py","line":50,"tasks":[{"task_id":"t","operator":"PythonSensor","line":52,"owner":"airflow","is_sensor":true,"retry_delay":300.0,"retry_backoff":0.0,"pool":"default_pool","queue":"default","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-10T00:00:00Z","weight_rule":"downstream"}],"rules_guessed":true,"schedule":{"type":"CronTrigger","expressions":["0 0 * * *"],"timezone":"UTC","interval":0.0,"run_immediately":false},"restriction":{"earliest":"2024-01-01T00:00:00Z","latest":"2024-01-10T00:00:00Z","catchup":false},"params":"{}","operators":{"PythonSensor":{"module":"tradewind.operators.python","class_name":"PythonSensor","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#fff","ui_fgcolor":"#000","links":[]}}}' AS BLOB),'026f9aa48b0eac76f23cf390cf83dce8f3a7ad37ea8b8488c364befc11df9316',8429324866219,0,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO tw_dag VALUES ('added','@HOME@/dags/added.py','present',NULL,CAST('{"dag_id":"added","fileloc":"@HOME@/dags/added.py","line":3,"rules_guessed":true,"schedule":{"type":"Never"},"restriction":{"earliest":null,"latest":null,"catchup":false},"params":"{}"}' AS BLOB),'f2b59683334adecf304f4c8b6465ef23ba3075875be577674b01065b2e3b205f',2834718894049,0,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
CREATE TABLE tw_dag_version ( dag_id VARCHAR(250) NOT NULL, number INTEGER NOT NULL, version VARCHAR(32) NOT NULL, spec BLOB, source VARCHAR(64), provenance BLOB, created_at DATETIME NOT NULL, ended_at DATETIME, PRIMARY KEY (dag_id, number) );
INSERT INTO tw_dag_version VALUES ('finished',1,'e1f40e5b6c93c42f',NULL,NULL,NULL,'2027-01-01 03:37:32.240904',NULL);
INSERT INTO tw_dag_version VALUES ('awaited',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.240904',NULL);
INSERT INTO tw_dag_version VALUES ('unfinished',1,'26b494cfce5f4bb0',NULL,NULL,NULL,'2027-01-01 03:37:32.240904',NULL);
INSERT INTO tw_dag_version VALUES ('once',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('cron_interval',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('cron_trigger',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('delta_interval',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('delta_trigger',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('events',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('custom',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('continuous',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('watching',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('listening',1,'50043678b0e70258',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('backfilled',1,'fa50272cb52b7ac7',NULL,NULL,NULL,'2027-01-01 03:37:32.296175',NULL);
INSERT INTO tw_dag_version VALUES ('added',1,'4f53cda18c2baa0c',NULL,NULL,NULL,'2027-01-01 03:37:37.823965',NULL);
CREATE TABLE tw_revision ( dag_id VARCHAR(250) NOT NULL, bundle_version VARCHAR(64) NOT NULL, provenance BLOB NOT NULL, spec BLOB NOT NULL, PRIMARY KEY (dag_id, bundle_version) );
CREATE TABLE tw_fetch ( bundle VARCHAR(250) NOT NULL, tried_at DATETIME NOT NULL, bundle_version VARCHAR(64), fetched_at DATETIME, trouble TEXT, PRIMARY KEY (bundle) );
CREATE TABLE tw_run ( id INTEGER NOT NULL, shard VARCHAR(250) NOT NULL, dag_id VARCHAR(250) NOT NULL, run_id VARCHAR(250) NOT NULL, run_type VARCHAR(32) NOT NULL, state VARCHAR(32) NOT NULL, logical_date DATETIME, data_interval_start DATETIME, data_interval_end DATETIME, run_after DATETIME NOT NULL, conf BLOB NOT NULL, queued_at DATETIME, start_date DATETIME, end_date DATETIME, reason TEXT, error TEXT, backfill INTEGER, scope TEXT, triggered_by VARCHAR(32), triggering_user_name TEXT, bundle_version VARCHAR(64), pinned_version VARCHAR(32), log_template TEXT, import_digest VARCHAR(64), imported_at DOUBLE, updated_at DOUBLE NOT NULL, PRIMARY KEY (id) );
INSERT INTO tw_run VALUES (68719476737,'main','once','scheduled__2024-01-01T00:00:00+00:00','scheduled','success','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','success',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774652.3456376);
INSERT INTO tw_run VALUES (68719476738,'main','cron_interval','scheduled__2024-01-02T00:00:00+00:00','scheduled','success','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-02 00:00:00.000000','2024-01-02 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','success',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774652.345638);
INSERT INTO tw_run VALUES (68719476739,'main','cron_trigger','scheduled__2024-01-01T00:00:00+00:00','scheduled','success','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','success',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774652.3456385);
INSERT INTO tw_run VALUES (68719476740,'main','delta_interval','scheduled__2024-02-01T00:00:00+00:00','scheduled','success','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-02-01 00:00:00.000000','2024-02-01 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','success',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774652.3456388);
INSERT INTO tw_run VALUES (68719476741,'main','delta_trigger','scheduled__2024-01-01T00:00:00+00:00','scheduled','success','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','success',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774652.345639);
INSERT INTO tw_run VALUES (68719476742,'main','events','scheduled__2024-01-01T00:00:00+00:00','scheduled','success','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','success',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774652.345639);
INSERT INTO tw_run VALUES (68719476743,'main','custom','scheduled__2024-01-01T00:00:00+00:00','scheduled','success','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','success',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774652.3451943);
INSERT INTO tw_run VALUES (68719476744,'main','finished','first','manual','success',NULL,NULL,NULL,'2027-01-01 03:37:35.247293',CAST('{"region": "apac"}' AS BLOB),'2027-01-01 03:37:35.249723','2027-01-01 03:37:35.249723','2027-01-01 03:37:35.413609','success',NULL,NULL,NULL,'cli','operator',NULL,NULL,NULL,NULL,NULL,1798774655.41463);
INSERT INTO tw_run VALUES (68719476747,'main','listening','asset_triggered__2027-01-01T03:37:35.381514+00:00','asset_triggered','success',NULL,NULL,NULL,'2027-01-01 03:37:35.381514',CAST('{}' AS BLOB),'2027-01-01 03:37:35.381514','2027-01-01 03:37:35.381514','2027-01-01 03:37:35.381514','success',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774655.3840091);
INSERT INTO tw_run VALUES (68719476751,'main','backfilled','backfill__2024-01-01T00:00:00+00:00','backfill','success','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:36.049825','2027-01-01 03:37:36.049825','2027-01-01 03:37:36.087350','success',NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774656.0878942);
INSERT INTO tw_run VALUES (68719476753,'main','backfilled','backfill__2024-01-02T00:00:00+00:00','backfill','running','2024-01-02 00:00:00.000000','2024-01-02 00:00:00.000000','2024-01-02 00:00:00.000000','2024-01-02 00:00:00.000000',CAST('{}' AS BLOB),'2027-01-01 03:37:36.055475','2027-01-01 03:37:36.055475',NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798774656.056283);
INSERT INTO tw_run VALUES (68719476755,'main','unfinished','caught','manual','running','2024-01-01 00:00:00.000000','2027-01-01 03:37:36.825422','2027-01-01 03:37:36.825422','2027-01-01 03:37:36.825448',CAST('{}' AS BLOB),'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.828808',NULL,NULL,NULL,NULL,NULL,'cli','operator',NULL,NULL,NULL,NULL,NULL,1798774656.8299973);
CREATE TABLE tw_task ( run INTEGER NOT NULL, task_id VARCHAR(250) NOT NULL, map_index INTEGER NOT NULL, state VARCHAR(32), try_number INTEGER NOT NULL, tries_before_clear INTEGER NOT NULL, attempt INTEGER, resumes INTEGER, stopping_as VARCHAR(32), reschedules INTEGER NOT NULL, wake_at DATETIME, ready_at DATETIME, start_date DATETIME, end_date DATETIME, map_length INTEGER, skips TEXT, label TEXT, error TEXT, marked_by TEXT, cut_short BOOLEAN NOT NULL, is_forced BOOLEAN NOT NULL, updated_at DOUBLE NOT NULL, PRIMARY KEY (run, task_id, map_index) ) WITHOUT ROWID;
INSERT INTO tw_task VALUES (68719476737,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589',NULL,NULL,NULL,NULL,NULL,0,0,1798774652.3471994);
INSERT INTO tw_task VALUES (68719476738,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589',NULL,NULL,NULL,NULL,NULL,0,0,1798774652.3471994);
INSERT INTO tw_task VALUES (68719476739,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589',NULL,NULL,NULL,NULL,NULL,0,0,1798774652.3471994);
INSERT INTO tw_task VALUES (68719476740,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589',NULL,NULL,NULL,NULL,NULL,0,0,1798774652.3471994);
INSERT INTO tw_task VALUES (68719476741,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589',NULL,NULL,NULL,NULL,NULL,0,0,1798774652.3471994);
INSERT INTO tw_task VALUES (68719476742,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589',NULL,NULL,NULL,NULL,NULL,0,0,1798774652.3471994);
INSERT INTO tw_task VALUES (68719476743,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589','2027-01-01 03:37:32.299589',NULL,NULL,NULL,NULL,NULL,0,0,1798774652.345858);
INSERT INTO tw_task VALUES (68719476744,'multiply',0,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:35.381514','2027-01-01 03:37:35.386145','2027-01-01 03:37:35.395005',NULL,NULL,NULL,NULL,NULL,0,0,1798774655.3964355);
INSERT INTO tw_task VALUES (68719476744,'multiply',1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:35.381514','2027-01-01 03:37:35.386145','2027-01-01 03:37:35.399464',NULL,NULL,NULL,NULL,NULL,0,0,1798774655.4005601);
INSERT INTO tw_task VALUES (68719476744,'produce',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:35.249723','2027-01-01 03:37:35.253124','2027-01-01 03:37:35.379883',2,NULL,NULL,NULL,NULL,0,0,1798774655.3827515);
INSERT INTO tw_task VALUES (68719476744,'show',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:35.400333','2027-01-01 03:37:35.401359','2027-01-01 03:37:35.412537',NULL,NULL,NULL,NULL,NULL,0,0,1798774655.4147658);
INSERT INTO tw_task VALUES (68719476747,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:35.381514','2027-01-01 03:37:35.381514','2027-01-01 03:37:35.381514',NULL,NULL,NULL,NULL,NULL,0,0,1798774655.3840854);
INSERT INTO tw_task VALUES (68719476751,'t',-1,'success',1,0,NULL,NULL,NULL,0,NULL,'2027-01-01 03:37:36.049825','2027-01-01 03:37:36.054594','2027-01-01 03:37:36.085274',NULL,NULL,NULL,NULL,NULL,0,0,1798774656.0880008);
INSERT INTO tw_task VALUES (68719476753,'t',-1,'up_for_reschedule',1,0,NULL,NULL,NULL,1,'2126-12-08 03:37:36.080858','2027-01-01 03:37:36.055475','2027-01-01 03:37:36.059764','2027-01-01 03:37:36.082014',NULL,NULL,NULL,NULL,NULL,0,0,1798774656.0880008);
INSERT INTO tw_task VALUES (68719476755,'asking',-1,'deferred',1,0,68719476764,68719476758,NULL,0,NULL,'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.835246',NULL,NULL,NULL,NULL,NULL,NULL,0,0,1798774656.8664918);
INSERT INTO tw_task VALUES (68719476755,'deferred',-1,'deferred',1,0,68719476762,68719476756,NULL,0,NULL,'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.835246',NULL,NULL,NULL,NULL,NULL,NULL,0,0,1798774656.8664918);
INSERT INTO tw_task VALUES (68719476755,'paused',-1,'deferred',1,0,68719476763,68719476757,NULL,0,NULL,'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.835246',NULL,NULL,NULL,NULL,NULL,NULL,0,0,1798774656.8664918);
INSERT INTO tw_task VALUES (68719476755,'reported',-1,'queued',1,0,68719476765,NULL,NULL,0,NULL,'2027-01-01 03:37:36.828808',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,1798774657.4903748);
INSERT INTO tw_task VALUES (68719476755,'spooled',-1,'running',1,0,68719476759,NULL,NULL,0,NULL,'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.835246',NULL,NULL,NULL,NULL,NULL,NULL,0,0,1798774656.836352);
INSERT INTO tw_task VALUES (68719476755,'verify',-1,NULL,0,0,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,1798774656.830125);
CREATE TABLE tw_attempt ( id INTEGER NOT NULL, kind VARCHAR(32) NOT NULL, state VARCHAR(32) NOT NULL, run INTEGER NOT NULL, task_id VARCHAR(250) NOT NULL, map_index INTEGER NOT NULL, try_number INTEGER NOT NULL, max_tries INTEGER NOT NULL, reschedules INTEGER NOT NULL, follows INTEGER, try_started_at DATETIME, version VARCHAR(32) NOT NULL, executor VARCHAR(32) NOT NULL, queue TEXT NOT NULL, callback VARCHAR(32), of_run BOOLEAN NOT NULL, cause TEXT, queued_at DATETIME NOT NULL, started_at DATETIME, ended_at DATETIME, outcome VARCHAR(32), error TEXT, worker VARCHAR(250), handoff BLOB, account BLOB, PRIMARY KEY (id) );
INSERT INTO tw_attempt VALUES (68719476745,'task','ended',68719476744,'produce',-1,1,0,0,NULL,NULL,'e1f40e5b6c93c42f','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:35.249723','2027-01-01 03:37:35.253124','2027-01-01 03:37:35.379883','success',NULL,'ca11ee2757544e13bee08a744b5bf32c',NULL,CAST('{"host":"recorder","user":"operator","pid":29531,"fields":{"templates_dict":null,"op_args":[],"op_kwargs":{}}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476748,'task','ended',68719476744,'multiply',0,1,0,0,NULL,NULL,'e1f40e5b6c93c42f','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:35.381514','2027-01-01 03:37:35.386145','2027-01-01 03:37:35.395005','success',NULL,'ca11ee2757544e13bee08a744b5bf32c',NULL,CAST('{"host":"recorder","user":"operator","pid":29534,"fields":{"templates_dict":null,"op_args":[],"op_kwargs":{"x":1,"y":10}}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476749,'task','ended',68719476744,'multiply',1,1,0,0,NULL,NULL,'e1f40e5b6c93c42f','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:35.381514','2027-01-01 03:37:35.386145','2027-01-01 03:37:35.399464','success',NULL,'ca11ee2757544e13bee08a744b5bf32c',NULL,CAST('{"host":"recorder","user":"operator","pid":29535,"fields":{"templates_dict":null,"op_args":[],"op_kwargs":{"x":2,"y":10}}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476750,'task','ended',68719476744,'show',-1,1,0,0,NULL,NULL,'e1f40e5b6c93c42f','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:35.400333','2027-01-01 03:37:35.401359','2027-01-01 03:37:35.412537','success',NULL,'ca11ee2757544e13bee08a744b5bf32c',NULL,CAST('{"host":"recorder","user":"operator","pid":29537,"fields":{"bash_command":"echo {''region'': ''apac''} [10, 20]","env":null,"cwd":null}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476752,'task','ended',68719476751,'t',-1,1,0,0,NULL,NULL,'fa50272cb52b7ac7','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.049825','2027-01-01 03:37:36.054594','2027-01-01 03:37:36.085274','success',NULL,'ca11ee2757544e13bee08a744b5bf32c',NULL,CAST('{"host":"recorder","user":"operator","pid":29551,"fields":{"templates_dict":null,"op_args":[],"op_kwargs":{}}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476754,'task','ended',68719476753,'t',-1,1,0,0,NULL,NULL,'fa50272cb52b7ac7','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.055475','2027-01-01 03:37:36.059764','2027-01-01 03:37:36.082014','rescheduled',NULL,'ca11ee2757544e13bee08a744b5bf32c',NULL,CAST('{"host":"recorder","user":"operator","pid":29552,"fields":{"templates_dict":null,"op_args":[],"op_kwargs":{}}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476756,'task','ended',68719476755,'deferred',-1,1,0,0,NULL,NULL,'26b494cfce5f4bb0','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.835246','2027-01-01 03:37:36.856543','deferred',NULL,'ca11ee2757544e13bee08a744b5bf32c',CAST('{"trigger_class":"tradewind.operators.external_states.WorkflowTrigger","trigger_kwargs":"eyJleHRlcm5hbF9kYWdfaWQiOiJhd2FpdGVkIiwicnVuX2lkcyI6bnVsbCwiZXhlY3V0aW9uX2RhdGVzIjpudWxsLCJsb2dpY2FsX2RhdGVzIjpbeyIkdHlwZSI6InBlbmR1bHVtIiwidmFsdWUiOlsiMjAyNC0wMS0wMVQwMDowMDowMCswMDowMCIsIlVUQyJdfV0sImV4dGVybmFsX3Rhc2tfaWRzIjpbXSwiZXh0ZXJuYWxfdGFza19ncm91cF9pZCI6bnVsbCwiZmFpbGVkX3N0YXRlcyI6W10sInNraXBwZWRfc3RhdGVzIjpbXSwiYWxsb3dlZF9zdGF0ZXMiOlsic3VjY2VzcyJdLCJwb2tlX2ludGVydmFsIjoxLjAsInNvZnRfZmFpbCI6ZmFsc2UsImFza2VyIjo2ODcxOTQ3Njc1NX0=","method_name":"execute_complete","method_kwargs":"e30=","wait_until":"2126-12-08T03:37:36.850148Z","network":{}}' AS BLOB),CAST('{"host":"recorder","user":"operator","pid":29540,"fields":{"external_dag_id":"awaited","external_task_id":null,"external_task_ids":null,"external_task_group_id":null},"links":{"External DAG":"http://localhost:8080/dags/awaited"}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476757,'task','ended',68719476755,'paused',-1,1,0,0,NULL,NULL,'26b494cfce5f4bb0','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.835246','2027-01-01 03:37:36.863391','deferred',NULL,'ca11ee2757544e13bee08a744b5bf32c',CAST('{"trigger_class":"tradewind.operators.external_states.WorkflowTrigger","trigger_kwargs":"eyJleHRlcm5hbF9kYWdfaWQiOiJhd2FpdGVkIiwicnVuX2lkcyI6bnVsbCwiZXhlY3V0aW9uX2RhdGVzIjpudWxsLCJsb2dpY2FsX2RhdGVzIjpbeyIkdHlwZSI6InBlbmR1bHVtIiwidmFsdWUiOlsiMjAyNC0wMS0wMVQwMDowMDowMCswMDowMCIsIlVUQyJdfV0sImV4dGVybmFsX3Rhc2tfaWRzIjpbXSwiZXh0ZXJuYWxfdGFza19ncm91cF9pZCI6bnVsbCwiZmFpbGVkX3N0YXRlcyI6W10sInNraXBwZWRfc3RhdGVzIjpbXSwiYWxsb3dlZF9zdGF0ZXMiOlsic3VjY2VzcyJdLCJwb2tlX2ludGVydmFsIjoxLjAsInNvZnRfZmFpbCI6ZmFsc2UsImFza2VyIjo2ODcxOTQ3Njc1NX0=","method_name":"_go_on","method_kwargs":"eyJmaWVsZHMiOnsiZXh0ZXJuYWxfZGFnX2lkIjoiYXdhaXRlZCIsImV4dGVybmFsX3Rhc2tfaWQiOm51bGwsImV4dGVybmFsX3Rhc2tfaWRzIjpudWxsLCJleHRlcm5hbF90YXNrX2dyb3VwX2lkIjpudWxsfSwiZGlnZXN0Ijo0NzM3M30=","wait_until":"2126-12-08T03:37:37.835246Z","is_unseen":true,"network":{}}' AS BLOB),CAST('{"host":"recorder","user":"operator","pid":29564,"fields":{"external_dag_id":"awaited","external_task_id":null,"external_task_ids":null,"external_task_group_id":null},"links":{"External DAG":"http://localhost:8080/dags/awaited"}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476758,'task','ended',68719476755,'asking',-1,1,0,0,NULL,NULL,'26b494cfce5f4bb0','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.835246','2027-01-01 03:37:36.863469','deferred',NULL,'ca11ee2757544e13bee08a744b5bf32c',CAST('{"trigger_class":"tradewind.operators.hitl.HITLTrigger","trigger_kwargs":"eyJ0YXNrIjp7IiR0eXBlIjoidHVwbGUiLCJ2YWx1ZSI6WzY4NzE5NDc2NzU1LCJhc2tpbmciLC0xXX19","method_name":"_read_answer","method_kwargs":"e30=","network":{}}' AS BLOB),CAST('{"host":"recorder","user":"operator","pid":29566,"fields":{"subject":"Go on?","body":null}}' AS BLOB));
INSERT INTO tw_attempt VALUES (68719476759,'task','running',68719476755,'spooled',-1,1,0,0,NULL,NULL,'26b494cfce5f4bb0','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.828808','2027-01-01 03:37:36.835246',NULL,NULL,NULL,'ca11ee2757544e13bee08a744b5bf32c',NULL,NULL);
INSERT INTO tw_attempt VALUES (68719476762,'trigger','running',68719476755,'deferred',-1,1,0,0,68719476756,'2027-01-01 03:37:36.835246','26b494cfce5f4bb0','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.866233','2027-01-01 03:37:36.867526',NULL,NULL,NULL,'21d996b178b142f3bfea72b35032213c',NULL,NULL);
INSERT INTO tw_attempt VALUES (68719476763,'trigger','running',68719476755,'paused',-1,1,0,0,68719476757,'2027-01-01 03:37:36.835246','26b494cfce5f4bb0','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.866233','2027-01-01 03:37:36.867526',NULL,NULL,NULL,'21d996b178b142f3bfea72b35032213c',NULL,NULL);
INSERT INTO tw_attempt VALUES (68719476764,'trigger','running',68719476755,'asking',-1,1,0,0,68719476758,'2027-01-01 03:37:36.835246','26b494cfce5f4bb0','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:36.866233','2027-01-01 03:37:36.867526',NULL,NULL,NULL,'21d996b178b142f3bfea72b35032213c',NULL,NULL);
INSERT INTO tw_attempt VALUES (68719476765,'task','ended',68719476755,'reported',-1,1,0,0,NULL,NULL,'26b494cfce5f4bb0','LocalExecutor','default',NULL,0,NULL,'2027-01-01 03:37:37.489622','2027-01-01 03:37:37.587721','2027-01-01 03:37:37.595296','success',NULL,'ca11ee2757544e13bee08a744b5bf32c',NULL,CAST('{"host":"recorder","user":"operator","pid":29583,"fields":{"templates_dict":null,"op_args":[],"op_kwargs":{}}}' AS BLOB));
CREATE TABLE tw_errand ( attempt INTEGER NOT NULL, shard VARCHAR(250) NOT NULL, kind VARCHAR(32) NOT NULL, stop_at_worker VARCHAR(250), PRIMARY KEY (attempt) );
CREATE TABLE tw_handover ( attempt INTEGER NOT NULL, kind VARCHAR(32) NOT NULL, executor VARCHAR(32) NOT NULL, queue TEXT NOT NULL, ticket VARCHAR(64), token VARCHAR(64), heard DOUBLE NOT NULL, patience DOUBLE, logged BIGINT NOT NULL, stopping BOOLEAN NOT NULL, PRIMARY KEY (attempt) );
CREATE TABLE tw_xcom ( run INTEGER NOT NULL, task_id VARCHAR(250) NOT NULL, "key" VARCHAR(250) NOT NULL, map_index INTEGER NOT NULL, value BLOB NOT NULL, length INTEGER, at DOUBLE NOT NULL, PRIMARY KEY (run, task_id, "key", map_index) );
INSERT INTO tw_xcom VALUES (68719476744,'produce','samples',-1,CAST('[{"plain":[null,true,1,2.5,"é\u0000"]},{"$type":"dict","value":[["$type","mine"]]},{"$type":"tuple","value":[1,2]},{"$type":"set","value":[3]},{"$type":"frozenset","value":[4]},{"$type":"bytes","value":"AP8="},{"$type":"datetime","value":["2024-01-02T03:00:00+01:00","Europe/Paris"]},{"$type":"pendulum","value":["2024-01-02T03:00:00+09:00","Asia/Tokyo"]},{"$type":"date","value":"2024-01-02"},{"$type":"time","value":"03:04:05"},{"$type":"timedelta","value":[1,2,3]},{"$type":"decimal","value":"1.10"},{"$type":"uuid","value":"00000000-0000-0000-0000-000000000007"},{"$type":"path","value":"/data/in"},{"$type":"object","value":["samples:Trade",0,{"amount":{"$type":"decimal","value":"5"}}]},{"$type":"object","value":["tradewind:AssetAlias",0,{"name":"reports","group":"asset"}]},{"$type":"object","value":["airflow.sdk.definitions.asset:AssetNameRef",0,{"name":"trades"}]},{"$type":"object","value":["airflow.lineage.entities:File",0,{"url":"/data/in","type_hint":null}]},{"$type":"object","value":["airflow.sdk:ObjectStoragePath",1,{"path":"file:///data/in","conn_id":null,"kwargs":{}}]},{"$type":"object","value":["tradewind:PokeReturnValue",0,{"is_done":true,"xcom_value":"found"}]},{"$type":"object","value":["tradewind:TriggerEvent",0,{"payload":"fired"}]}]' AS BLOB),NULL,1798774655.3755505);
INSERT INTO tw_xcom VALUES (68719476744,'produce','return_value',-1,CAST('[1,2]' AS BLOB),2,1798774655.3801823);
INSERT INTO tw_xcom VALUES (68719476744,'multiply','return_value',0,CAST('10' AS BLOB),NULL,1798774655.3952832);
INSERT INTO tw_xcom VALUES (68719476744,'multiply','return_value',1,CAST('20' AS BLOB),NULL,1798774655.3996704);
INSERT INTO tw_xcom VALUES (68719476744,'show','return_value',-1,CAST('"{region: apac} [10, 20]"' AS BLOB),NULL,1798774655.412789);
INSERT INTO tw_xcom VALUES (68719476755,'reported','return_value',-1,CAST('"by the inbox"' AS BLOB),NULL,1798774657.595763);
CREATE TABLE tw_item ( run INTEGER NOT NULL, position INTEGER NOT NULL, task_id VARCHAR(250) NOT NULL, value BLOB NOT NULL, PRIMARY KEY (run, position, task_id) );
INSERT INTO tw_item VALUES (68719476744,0,'produce',CAST('1' AS BLOB));
INSERT INTO tw_item VALUES (68719476744,1,'produce',CAST('2' AS BLOB));
CREATE TABLE tw_service ( id VARCHAR(64) NOT NULL, description BLOB NOT NULL, beat DOUBLE NOT NULL, PRIMARY KEY (id) );
INSERT INTO tw_service VALUES ('a37814d0395f46f88954a94b7125646e',CAST('{"name":"triggerer","host":"recorder","process":{"machine":"recorder","pid":29481,"started":"1337340"},"restarts":0,"worker":"21d996b178b142f3bfea72b35032213c","folder":"@HOME@/triggerer","write_error":null,"details":{"lag":0,"blocking_triggers":[]},"effort":null}' AS BLOB),0.0);
INSERT INTO tw_service VALUES ('bacb3bb65cba4c00ab951b324b666ef2',CAST('{"name":"worker","host":"recorder","process":{"machine":"recorder","pid":29478,"started":"1337339"},"restarts":0,"worker":"ca11ee2757544e13bee08a744b5bf32c","folder":"@HOME@/worker","write_error":null,"details":{},"effort":null}' AS BLOB),0.0);
INSERT INTO tw_service VALUES ('480ad3adb8444e248e65de08946be6d8',CAST('{"name":"dag-processor","host":"recorder","process":{"machine":"recorder","pid":29477,"started":"1337339"},"restarts":0,"worker":null,"folder":null,"write_error":null,"details":{"role":"leader"},"effort":null}' AS BLOB),0.0);
CREATE TABLE tw_canary ( executor VARCHAR(32) NOT NULL, queue VARCHAR(250) NOT NULL, attempt INTEGER, offered DOUBLE NOT NULL, passed DOUBLE, took DOUBLE, stopped_at VARCHAR(32), error TEXT, PRIMARY KEY (executor, queue) );
INSERT INTO tw_canary VALUES ('LocalExecutor','default',NULL,1798774656.833987,1798774656.874019,0.04003190994262695,NULL,NULL);
CREATE TABLE tw_incident ( id VARCHAR(32) NOT NULL, at DATETIME NOT NULL, service VARCHAR(32) NOT NULL, host VARCHAR(250) NOT NULL, pid INTEGER NOT NULL, summary TEXT NOT NULL, stacks TEXT NOT NULL, PRIMARY KEY (id) );
CREATE TABLE tw_variable ( "key" VARCHAR(250) NOT NULL, value BLOB NOT NULL, description TEXT, PRIMARY KEY ("key") );
INSERT INTO tw_variable VALUES ('region',CAST('gAAAAABrNx98PA0vhAZde32LcntpdWt55dDV-3nMWpYqbt627pTy0643BLrRkB-9YN5yFx668IU5vMBZYe0XNv2sGqiLiJzJYg==' AS BLOB),NULL);
CREATE TABLE tw_connection ( "key" VARCHAR(250) NOT NULL, value BLOB NOT NULL, PRIMARY KEY ("key") );
INSERT INTO tw_connection VALUES ('ledger',CAST('gAAAAABrNx992NwQT2zv_yjmOqDJeqVY0n-kSUXHK6I3QU8Ftiy3x-h59ulNkexX_5LpfL7L59-x6NH-v63fpav3uSPpPy9pJtqpz9_yucP89cZKatVywumdiEZVnFkwTLmGsTzK9oFVKnp2p3DMCkO7QaoqHAIum1J_1Mhg36hO3lKHj_hh1inFdeOBTkX20FeY9_SmoOKYq5DVJcnKhoqXQnYgNxxzFg==' AS BLOB));
CREATE TABLE tw_pool ( name VARCHAR(250) NOT NULL, slots INTEGER NOT NULL, description TEXT NOT NULL, include_deferred BOOLEAN NOT NULL, PRIMARY KEY (name) );
INSERT INTO tw_pool VALUES ('spare',1,'Deleted by a message',0);
INSERT INTO tw_pool VALUES ('held',1,'Open',0);
CREATE TABLE tw_asset ( id INTEGER NOT NULL, dag_id VARCHAR(250) NOT NULL, name VARCHAR(1500) NOT NULL, uri VARCHAR(1500) NOT NULL, asset_group VARCHAR(1500) NOT NULL, extra TEXT NOT NULL, watchers BLOB, PRIMARY KEY (id) );
INSERT INTO tw_asset VALUES (1,'finished','trades','trades','asset','{"desk": "fx"}',NULL);
INSERT INTO tw_asset VALUES (2,'watching','flag','flag','asset','{}',CAST('[{"name":"file","trigger_class":"tradewind.operators.files.FileDeleteTrigger","trigger_kwargs":"eyJmaWxlcGF0aCI6Ii9kYXRhL2ZsYWciLCJwb2tlX2ludGVydmFsIjo1LjB9"}]' AS BLOB));
INSERT INTO tw_asset VALUES (3,'watching','trades','trades','asset','{}',NULL);
INSERT INTO tw_asset VALUES (4,'listening','trades','trades','asset','{}',NULL);
CREATE TABLE tw_asset_event ( id INTEGER NOT NULL, shard VARCHAR(250) NOT NULL, at DATETIME NOT NULL, name VARCHAR(1500) NOT NULL, uri VARCHAR(1500) NOT NULL, asset_group VARCHAR(1500) NOT NULL, asset_extra TEXT NOT NULL, alias VARCHAR(1500), extra TEXT NOT NULL, dag_id VARCHAR(250), run_id VARCHAR(250), task_id VARCHAR(250), map_index INTEGER NOT NULL, data_interval_start DATETIME, data_interval_end DATETIME, PRIMARY KEY (id) );
INSERT INTO tw_asset_event VALUES (68719476746,'main','2027-01-01 03:37:35.381514','trades','trades','asset','{"desk": "fx"}',NULL,'{}','finished','first','produce',-1,NULL,NULL);
CREATE TABLE tw_delivery ( event INTEGER NOT NULL, dag_id VARCHAR(250) NOT NULL, run INTEGER, PRIMARY KEY (event, dag_id) );
INSERT INTO tw_delivery VALUES (68719476746,'listening',68719476747);
CREATE TABLE tw_state ( run INTEGER NOT NULL, owner VARCHAR(250) NOT NULL, map_index INTEGER NOT NULL, "key" VARCHAR(250) NOT NULL, value BLOB NOT NULL, expires DATETIME, PRIMARY KEY (run, owner, map_index, "key") );
INSERT INTO tw_state VALUES (68719476744,'produce',-1,'cursor',CAST('{"page":2}' AS BLOB),'2027-01-31 03:37:35.377320');
CREATE TABLE tw_prompt ( run INTEGER NOT NULL, task_id VARCHAR(250) NOT NULL, map_index INTEGER NOT NULL, prompt BLOB NOT NULL, asked_at DATETIME NOT NULL, response BLOB, PRIMARY KEY (run, task_id, map_index) );
INSERT INTO tw_prompt VALUES (68719476755,'asking',-1,CAST('{"subject":"Go on?","body":null,"options":["Approve","Reject"],"defaults":[],"multiple":false,"params":"{}","assigned":[]}' AS BLOB),'2027-01-01 03:37:36.852231',NULL);
CREATE TABLE tw_backfill ( id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, dag_id VARCHAR(250) NOT NULL, state VARCHAR(32) NOT NULL, from_date DATETIME NOT NULL, to_date DATETIME NOT NULL, size INTEGER NOT NULL, taken INTEGER NOT NULL, max_active_runs INTEGER NOT NULL, reprocess VARCHAR(32) NOT NULL, scope TEXT, marks_success BOOLEAN NOT NULL, conf BLOB, created_by TEXT NOT NULL, created_at DATETIME NOT NULL, ended_at DATETIME );
INSERT INTO tw_backfill VALUES (1,'backfilled','running','2024-01-01 00:00:00.000000','2024-01-02 00:00:00.000000',2,2,10,'none',NULL,0,NULL,'operator','2027-01-01 03:37:36.033735',NULL);
CREATE TABLE tw_backfill_date ( backfill INTEGER NOT NULL, position INTEGER NOT NULL, logical_date DATETIME NOT NULL, data_interval_end DATETIME NOT NULL, run_after DATETIME NOT NULL, run INTEGER, passed_over TEXT, PRIMARY KEY (backfill, position) );
INSERT INTO tw_backfill_date VALUES (1,0,'2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000','2024-01-01 00:00:00.000000',68719476751,NULL);
INSERT INTO tw_backfill_date VALUES (1,1,'2024-01-02 00:00:00.000000','2024-01-02 00:00:00.000000','2024-01-02 00:00:00.000000',68719476753,NULL);
CREATE TABLE tw_audit ( id INTEGER NOT NULL, at DATETIME NOT NULL, author TEXT NOT NULL, via VARCHAR(32) NOT NULL, action VARCHAR(32) NOT NULL, dag_id VARCHAR(250), run_id VARCHAR(250), task_id VARCHAR(250), details TEXT NOT NULL, "key" VARCHAR(64), refusal TEXT, PRIMARY KEY (id) );
INSERT INTO tw_audit VALUES (1,'2027-01-01 03:37:32.358379','operator','cli','set_variable',NULL,NULL,NULL,'region',NULL,NULL);
INSERT INTO tw_audit VALUES (2,'2027-01-01 03:37:33.025397','operator','cli','set_connection',NULL,NULL,NULL,'ledger',NULL,NULL);
INSERT INTO tw_audit VALUES (3,'2027-01-01 03:37:33.698190','operator','cli','set_pool',NULL,NULL,NULL,'held, with 0 slots','41c8864dec7f4bfaa6e1bc12bbdf4a6e',NULL);
INSERT INTO tw_audit VALUES (4,'2027-01-01 03:37:34.478848','operator','cli','set_pool',NULL,NULL,NULL,'spare, with 1 slots','f8144c04bc9c447891506519e8cb51ac',NULL);
INSERT INTO tw_audit VALUES (5,'2027-01-01 03:37:35.247570','operator','cli','trigger_run','finished','first',NULL,'','b8ad416e46b0447e996a499f70e1fc90',NULL);
INSERT INTO tw_audit VALUES (6,'2027-01-01 03:37:36.047224','operator','cli','create_backfill','backfilled',NULL,NULL,'backfill 1: 2024-01-01T00:00:00+00:00 to 2024-01-02T00:00:00+00:00; reprocess none',NULL,NULL);
INSERT INTO tw_audit VALUES (7,'2027-01-01 03:37:36.048462','operator','cli','start_backfill','backfilled',NULL,NULL,'backfill 1','757a326a9758471982ff8db582e58bbb',NULL);
INSERT INTO tw_audit VALUES (8,'2027-01-01 03:37:36.826856','operator','cli','trigger_run','unfinished','caught',NULL,'for 2024-01-01T00:00:00+00:00','7c3d24d3a7e64f38b87d086f33070bba',NULL);
INSERT INTO tw_audit VALUES (9,'2027-01-01 03:37:37.487493','operator','cli','set_pool',NULL,NULL,NULL,'held, with 1 slots','e167bbb402a24e07aaaf999e01968101',NULL);
CREATE TABLE tw_alert ( id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, at DATETIME NOT NULL, kind VARCHAR(32) NOT NULL, dag_id VARCHAR(250), run_id VARCHAR(250), body BLOB NOT NULL, channel VARCHAR(32) NOT NULL, stream VARCHAR(64) NOT NULL, message VARCHAR(32), state VARCHAR(32) NOT NULL, tries INTEGER NOT NULL, started DOUBLE, due DOUBLE, ended_at DATETIME, error TEXT );
INSERT INTO tw_alert VALUES (1,'2027-01-01 03:37:36.836256','sla_missed','unfinished','caught',CAST('{"kind":"sla_missed","at":"2027-01-01T03:37:36.836256Z","cause":"Task asking had not succeeded by the deadline.","dag_id":"unfinished","run_id":"caught","logical_date":"2024-01-01T00:00:00Z","task_id":"asking","task_ids":["asking"],"deadline":"2027-01-01T03:37:36.829808Z"}' AS BLOB),'webhook','475958034fef07897c8ad3ebd75ee2d7438f361a4b9ac450f5766735f5d6aeaf',NULL,'pending',0,NULL,1798774656.8370044,NULL,NULL);
CREATE TABLE tw_sla ( id INTEGER NOT NULL, dag_id VARCHAR(250) NOT NULL, run_id VARCHAR(250) NOT NULL, subject VARCHAR(250) NOT NULL, is_warning BOOLEAN NOT NULL, deadline DATETIME NOT NULL, at DATETIME NOT NULL, cause TEXT NOT NULL, logical_date DATETIME, data_interval_end DATETIME, run_after DATETIME NOT NULL, attempt INTEGER, PRIMARY KEY (id) );
INSERT INTO tw_sla VALUES (68719476761,'unfinished','caught','asking',0,'2027-01-01 03:37:36.829808','2027-01-01 03:37:36.836256','Task asking had not succeeded by the deadline.','2024-01-01 00:00:00.000000','2027-01-01 03:37:36.825422','2027-01-01 03:37:36.825448',NULL);
CREATE TABLE tw_sla_watch ( dag_id VARCHAR(250) NOT NULL, run_id VARCHAR(250) NOT NULL, body BLOB NOT NULL, PRIMARY KEY (dag_id, run_id) );
INSERT INTO tw_sla_watch VALUES ('unfinished','caught',CAST('{"run":{"id":68719476755,"dag_id":"unfinished","run_id":"caught","run_type":"manual","state":"queued","logical_date":"2024-01-01T00:00:00Z","data_interval_start":"2027-01-01T03:37:36.825422Z","data_interval_end":"2027-01-01T03:37:36.825422Z","run_after":"2027-01-01T03:37:36.825448Z","conf":"e30=","queued_at":"2027-01-01T03:37:36.828808Z","start_date":null,"end_date":null,"reason":null,"error":null,"backfill":null,"scope":[],"triggered_by":"cli","triggering_user_name":"operator","bundle_version":null,"pinned_version":null,"imported_at":null,"log_template":null},"origin":"2027-01-01T03:37:36.828808Z","since":null,"runs_to_average":0}' AS BLOB));
CREATE TABLE tw_dag_task ( dag_id VARCHAR(250) NOT NULL, task_id VARCHAR(250) NOT NULL, display_name TEXT NOT NULL, operator TEXT NOT NULL, pool TEXT NOT NULL, pool_slots INTEGER NOT NULL, queue TEXT NOT NULL, executor TEXT, priority INTEGER NOT NULL, retries INTEGER NOT NULL, PRIMARY KEY (dag_id, task_id) );
INSERT INTO tw_dag_task VALUES ('finished','produce','produce','@task','default_pool',1,'default',NULL,3,0);
INSERT INTO tw_dag_task VALUES ('finished','multiply','multiply','@task','default_pool',1,'default',NULL,2,0);
INSERT INTO tw_dag_task VALUES ('finished','show','show','BashOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('awaited','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('unfinished','deferred','deferred','ExternalTaskSensor','default_pool',1,'default',NULL,2,0);
INSERT INTO tw_dag_task VALUES ('unfinished','paused','paused','ExternalTaskSensor','default_pool',1,'default',NULL,2,0);
INSERT INTO tw_dag_task VALUES ('unfinished','asking','asking','ApprovalOperator','default_pool',1,'default',NULL,2,0);
INSERT INTO tw_dag_task VALUES ('unfinished','reported','reported','@task','held',1,'default',NULL,2,0);
INSERT INTO tw_dag_task VALUES ('unfinished','spooled','spooled','@task','default_pool',1,'default',NULL,2,0);
INSERT INTO tw_dag_task VALUES ('unfinished','verify','verify','@task','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('once','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('cron_interval','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('cron_trigger','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('delta_interval','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('delta_trigger','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('events','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('custom','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('continuous','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('watching','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('listening','t','t','EmptyOperator','default_pool',1,'default',NULL,1,0);
INSERT INTO tw_dag_task VALUES ('backfilled','t','t','PythonSensor','default_pool',1,'default',NULL,1,0);
CREATE TABLE tw_note ( run INTEGER NOT NULL, task_id VARCHAR(250) NOT NULL, map_index INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (run, task_id, map_index) );
CREATE TABLE tw_bulletin ( id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, at DOUBLE NOT NULL, body BLOB NOT NULL );
INSERT INTO tw_bulletin VALUES (1,1798774652.266604,CAST('{"pauses":[["unfinished",false]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (2,1798774652.3383887,CAST('{"pauses":[["once",false],["cron_interval",false],["cron_trigger",false],["delta_interval",false],["delta_trigger",false],["events",false],["custom",false]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (3,1798774652.3399599,CAST('{"pauses":[["once",false]],"runs":[["once","scheduled__2024-01-01T00:00:00+00:00","queued"]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (4,1798774652.3425574,CAST('{"pauses":[["cron_interval",false]],"runs":[["cron_interval","scheduled__2024-01-02T00:00:00+00:00","queued"]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (5,1798774652.34302,CAST('{"pauses":[["cron_trigger",false]],"runs":[["cron_trigger","scheduled__2024-01-01T00:00:00+00:00","queued"]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (6,1798774652.3435063,CAST('{"pauses":[["delta_interval",false]],"runs":[["delta_interval","scheduled__2024-02-01T00:00:00+00:00","queued"]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (7,1798774652.3438437,CAST('{"pauses":[["delta_trigger",false]],"runs":[["delta_trigger","scheduled__2024-01-01T00:00:00+00:00","queued"]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (8,1798774652.3441586,CAST('{"pauses":[["events",false]],"runs":[["events","scheduled__2024-01-01T00:00:00+00:00","queued"]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (9,1798774652.345152,CAST('{"pauses":[["custom",false]],"runs":[["custom","scheduled__2024-01-01T00:00:00+00:00","success"],["once","scheduled__2024-01-01T00:00:00+00:00","success"],["cron_interval","scheduled__2024-01-02T00:00:00+00:00","success"],["cron_trigger","scheduled__2024-01-01T00:00:00+00:00","success"],["delta_interval","scheduled__2024-02-01T00:00:00+00:00","success"],["delta_trigger","scheduled__2024-01-01T00:00:00+00:00","success"],["events","scheduled__2024-01-01T00:00:00+00:00","success"]],"tasks":[[68719476743,"t",-1,"success",1],[68719476737,"t",-1,"success",1],[68719476738,"t",-1,"success",1],[68719476739,"t",-1,"success",1],[68719476740,"t",-1,"success",1],[68719476741,"t",-1,"success",1],[68719476742,"t",-1,"success",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (10,1798774652.3500726,CAST('{"pauses":[["custom",false],["events",false],["delta_trigger",false],["delta_interval",false],["cron_trigger",false],["cron_interval",false],["once",false]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (11,1798774655.2512183,CAST('{"runs":[["finished","first","running"]],"tasks":[[68719476744,"produce",-1,"queued",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (12,1798774655.354832,CAST('{"tasks":[[68719476744,"produce",-1,"running",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (13,1798774655.3819234,CAST('{"tasks":[[68719476744,"multiply",0,"scheduled",1],[68719476744,"multiply",1,"scheduled",1],[68719476744,"produce",-1,"success",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (14,1798774655.3839235,CAST('{"runs":[["listening","asset_triggered__2027-01-01T03:37:35.381514+00:00","success"]],"tasks":[[68719476747,"t",-1,"success",1],[68719476744,"multiply",0,"queued",1],[68719476744,"multiply",1,"queued",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (15,1798774655.388359,CAST('{"tasks":[[68719476744,"multiply",0,"running",1],[68719476744,"multiply",1,"running",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (16,1798774655.3963995,CAST('{"tasks":[[68719476744,"multiply",0,"success",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (17,1798774655.4005232,CAST('{"tasks":[[68719476744,"multiply",1,"success",1],[68719476744,"show",-1,"queued",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (18,1798774655.4138107,CAST('{"runs":[["finished","first","success"]],"tasks":[[68719476744,"show",-1,"success",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (19,1798774656.052881,CAST('{"runs":[["backfilled","backfill__2024-01-01T00:00:00+00:00","running"]],"tasks":[[68719476751,"t",-1,"queued",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (20,1798774656.0556908,CAST('{"tasks":[[68719476751,"t",-1,"running",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (21,1798774656.0562258,CAST('{"runs":[["backfilled","backfill__2024-01-02T00:00:00+00:00","running"]],"tasks":[[68719476753,"t",-1,"queued",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (22,1798774656.0666835,CAST('{"tasks":[[68719476753,"t",-1,"running",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (23,1798774656.087779,CAST('{"runs":[["backfilled","backfill__2024-01-01T00:00:00+00:00","success"]],"tasks":[[68719476753,"t",-1,"up_for_reschedule",1],[68719476751,"t",-1,"success",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (24,1798774656.8298573,CAST('{"runs":[["unfinished","caught","running"]],"tasks":[[68719476755,"deferred",-1,"scheduled",1],[68719476755,"paused",-1,"scheduled",1],[68719476755,"asking",-1,"scheduled",1],[68719476755,"reported",-1,"scheduled",1],[68719476755,"spooled",-1,"scheduled",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (25,1798774656.8338184,CAST('{"tasks":[[68719476755,"deferred",-1,"queued",1],[68719476755,"paused",-1,"queued",1],[68719476755,"asking",-1,"queued",1],[68719476755,"spooled",-1,"queued",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (26,1798774656.836326,CAST('{"tasks":[[68719476755,"deferred",-1,"running",1],[68719476755,"paused",-1,"running",1],[68719476755,"asking",-1,"running",1],[68719476755,"spooled",-1,"running",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (27,1798774656.866438,CAST('{"tasks":[[68719476755,"deferred",-1,"deferred",1],[68719476755,"paused",-1,"deferred",1],[68719476755,"asking",-1,"deferred",1]]}' AS BLOB));
INSERT INTO tw_bulletin VALUES (28,1798774657.4901648,CAST('{"tasks":[[68719476755,"reported",-1,"queued",1]]}' AS BLOB));
CREATE TABLE tw_user ( name VARCHAR(250) NOT NULL, password TEXT, subject VARCHAR(64), roles TEXT, full_name TEXT NOT NULL, email TEXT NOT NULL, created_at DATETIME NOT NULL, PRIMARY KEY (name) );
CREATE TABLE tw_token ( digest VARCHAR(64) NOT NULL, id VARCHAR(32) NOT NULL, owner VARCHAR(250) NOT NULL, label TEXT, issued_at DATETIME NOT NULL, expires_at DATETIME NOT NULL, PRIMARY KEY (digest) );
CREATE TABLE tw_imported ( kind VARCHAR(32) NOT NULL, name VARCHAR(250) NOT NULL, digest VARCHAR(64) NOT NULL, PRIMARY KEY (kind, name) );
CREATE TABLE tw_strike ( "key" VARCHAR(64) NOT NULL, count INTEGER NOT NULL, at DOUBLE NOT NULL, PRIMARY KEY ("key") );
CREATE TABLE tw_remnant ( id INTEGER NOT NULL, PRIMARY KEY (id) );
CREATE TABLE tw_horizon ( dag_id VARCHAR(250) NOT NULL, logical_date DATETIME NOT NULL, PRIMARY KEY (dag_id) );
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('tw_lease',2);
INSERT INTO sqlite_sequence VALUES ('tw_bulletin',28);
INSERT INTO sqlite_sequence VALUES ('tw_backfill',1);
INSERT INTO sqlite_sequence VALUES ('tw_alert',1);
CREATE UNIQUE INDEX tw_lease_name ON tw_lease (name);
CREATE INDEX tw_dag_stamp ON tw_dag (stamp);
CREATE INDEX tw_dag_fileloc ON tw_dag (fileloc);
CREATE INDEX tw_run_dag ON tw_run (dag_id, id);
CREATE INDEX tw_run_after ON tw_run (run_after);
CREATE UNIQUE INDEX tw_run_name ON tw_run (dag_id, run_id);
CREATE UNIQUE INDEX tw_run_date ON tw_run (dag_id, logical_date, shard);
CREATE INDEX tw_run_state ON tw_run (state);
CREATE INDEX tw_run_end ON tw_run (dag_id, state, end_date);
CREATE INDEX tw_run_start ON tw_run (start_date);
CREATE INDEX tw_run_logical_date ON tw_run (logical_date);
CREATE INDEX tw_task_start ON tw_task (start_date, run);
CREATE INDEX tw_task_end ON tw_task (end_date, run);
CREATE INDEX tw_task_state ON tw_task (state, run);
CREATE INDEX tw_attempt_task ON tw_attempt (run, task_id, map_index);
CREATE INDEX tw_attempt_state ON tw_attempt (state);
CREATE INDEX tw_asset_dag ON tw_asset (dag_id);
CREATE INDEX tw_asset_event_alias ON tw_asset_event (alias, at);
CREATE INDEX tw_asset_event_uri ON tw_asset_event (uri, at);
CREATE INDEX tw_asset_event_name ON tw_asset_event (name, at);
CREATE INDEX tw_delivery_run ON tw_delivery (dag_id, run);
CREATE INDEX tw_state_expiry ON tw_state (expires);
CREATE INDEX tw_backfill_dag ON tw_backfill (dag_id, ended_at);
CREATE INDEX tw_audit_dag ON tw_audit (dag_id, id);
CREATE INDEX tw_audit_key ON tw_audit ("key");
CREATE INDEX tw_alert_run ON tw_alert (dag_id, run_id);
CREATE INDEX tw_alert_stream ON tw_alert (stream, started);
CREATE INDEX tw_alert_message ON tw_alert (message);
CREATE INDEX tw_alert_due ON tw_alert (due);
CREATE INDEX tw_alert_end ON tw_alert (ended_at);
CREATE INDEX tw_sla_attempt ON tw_sla (attempt);
CREATE INDEX tw_sla_run ON tw_sla (dag_id, run_id);
CREATE INDEX tw_token_owner ON tw_token (owner);
CREATE INDEX tw_token_expiry ON tw_token (expires_at);
CREATE INDEX tw_strike_age ON tw_strike (at);
