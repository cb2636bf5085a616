"""Every page that a link leads to, without a browser."""

import html
import re

from api.support import PASSWORD
from support.waiting import wait_for

AS_A_BROWSER = {"Accept": "text/html"}
NASTY = "<script>alert(1)</script><img src=x onerror=alert(2)>"
HOSTILE = f"""
NASTY = {NASTY!r}
with DAG(
    "d", dag_display_name=NASTY, description=NASTY, tags=[NASTY], default_args={{"owner": NASTY}},
    doc_md=NASTY + "\\n\\n[link](javascript:alert(3)) ![image](http://elsewhere.example/x)",
    owner_links={{NASTY: "javascript:alert(4)"}},
    params={{NASTY: Param(NASTY, NASTY, enum=[NASTY]), "free": NASTY, "list": [NASTY], "no": None}},
):
    shown = dict.fromkeys(("task_display_name", "doc_md", "map_index_template"), NASTY)

    @task(outlets=[Asset(NASTY, "s3://x")], **shown)
    def speak(text):
        print(text)
        return {{text: text}}

    @task
    def fail(text):
        raise ValueError(text)

    speak.expand(text=[NASTY]) >> fail(NASTY)
    ApprovalOperator(task_id="ask", subject=NASTY, body=NASTY)
with DAG("bare"):
    pass
"""
ADDRESS = re.compile(r'(?:href|data-source)="(/[^"#]*)')


def crawl(caller, each_shape=2):
    """Gives the pages by their addresses. Of those that differ only in values, it takes a few."""
    pages, pending, seen = {}, ["/", "/account", "/jump?q=a"], {}
    while pending:
        address = pending.pop(0)
        shape = re.sub(r"(=|/runs/|/assets/)[^&/]*", r"\1", address)
        if address in pages or seen.get(shape, 0) >= each_shape or address.count("=") > 2:
            continue
        seen[shape] = seen.get(shape, 0) + 1
        response = caller.get(address, headers=AS_A_BROWSER, follow_redirects=True)
        is_expected = response.status_code == 200 or address.endswith("/diagnosis")
        assert is_expected, (address, response.text)
        pages[address] = response
        pending += map(html.unescape, ADDRESS.findall(response.text))
    return pages


def test_every_link_leads_to_a_page_that_needs_no_inline_script_or_style(bank):
    pages = crawl(bank.as_("Admin"), each_shape=1)
    assert len(pages) > 150
    for address, response in pages.items():
        if response.headers["content-type"].startswith("text/html"):
            assert "default-src 'none'" in response.headers["content-security-policy"]
            assert not re.search(r"<style|<script>|\s(style|on\w+)=\"", response.text), address


def test_users_text_stays_text(site):
    site.home.write(HOSTILE)
    site.home.write(f"dag = DAG('e'); raise ValueError({NASTY!r})", "broken.py")
    site.home.call("dags", "reserialize")
    api = site.start().as_("Admin")
    run = api.trigger("d", dag_run_id="r", note=NASTY, conf={"more": NASTY})
    api.call("POST", "variables", {"key": NASTY, "value": NASTY, "description": NASTY}, 201)
    wait_for(lambda: {"failed", "deferred"} <= set(api.states(run).values()))
    assert "Failed in a run that goes on" in api.get("/").text
    pages = {a: r.text for a, r in crawl(api).items() if "text/html" in r.headers["content-type"]}
    assert sum("&lt;script&gt;" in text for text in pages.values()) > 30
    for address, text in pages.items():
        assert not re.search(r'<script>|<img src=x|href="javascript|src="http', text), address


def test_an_assets_page_masks_an_extra_as_the_api_does(site):
    site.home.write("with DAG('d'): EmptyOperator(task_id='t', outlets=[Asset('s3://x')])")
    site.home.call("assets", "emit", "s3://x", "--extra", '{"api_key": "hunter22", "rows": 17}')
    viewer = site.start("api-server").as_("Viewer")
    (asset,) = viewer.read("assets")["assets"]
    page = html.unescape(viewer.get(f"/assets/{asset['id']}").text)
    assert '{"api_key": "***", "rows": 17}' in page


def test_a_dags_own_role_sees_only_that_and_lost_dags_keep_their_pages(site):
    site.home.write("with DAG('own', access_control={'desk': {'can_read'}}): pass", "own.py")
    for name in ("gone", "spoilt"):
        site.home.write(f"with DAG('{name}'): EmptyOperator(task_id='e')", f"{name}.py")
    site.home.call("dags", "reserialize")
    site.home.trigger("spoilt", "--run-id", "r")
    site.home.sql("UPDATE tw_dag SET presence = 'removed' WHERE dag_id = 'gone'")
    site.home.sql("UPDATE tw_dag SET spec = x'7b' WHERE dag_id = 'spoilt'")
    admin = site.start("api-server").as_("Admin")
    assert "no further runs" in admin.get("/dags/gone/calendar").text
    assert "cannot be read" in admin.get("/dags/spoilt/details").text
    assert admin.get("/dags/spoilt/runs/r/gantt").status_code == 200
    home = admin.get("/").text
    assert "<code>tradewind standalone</code>" in home and "Nothing needs you" not in home
    pages = crawl(site.as_("desk"), each_shape=1)
    assert "/dags/own" in pages
    assert not any("spoilt" in page.text for page in pages.values())


def test_signing_in_leads_back_to_the_page_and_never_to_another_site(bank):
    bank.as_("Viewer")
    given = {"username": "the-viewer", "password": PASSWORD}
    with bank.stranger() as browser:
        form = browser.get("/dags?find=a%20b", headers=AS_A_BROWSER).headers["location"]
        assert "is wrong" in browser.post(form, data=given | {"password": "x"}).text
        foreign = {"Origin": "http://elsewhere.example"}
        assert browser.post(form, data=given, headers=foreign).status_code == 403
        assert browser.post(form, data=given).headers["location"] == "/dags?find=a+b"
        for trick in ("//elsewhere.example", "/\\elsewhere.example", "/\t/elsewhere.example"):
            sent = browser.post("/auth/login", params={"next": trick}, data=given)
            assert sent.headers["location"] in ("/elsewhere.example", "/")


def test_a_tasks_log_url_works_under_a_path(site):
    site.home.configure("api", base_url="http://proxy.example/flows/")
    site.home.write(
        "with DAG('d'): task(task_id='t')(lambda ti=None: note('url', url=ti.log_url))()"
    )
    site.home.call("dags", "reserialize")
    api = site.start().as_("Viewer")
    site.home.trigger()
    page = api.get(site.home.await_note("url")["url"].removeprefix("http://proxy.example"))
    assert "Search the whole log" in page.text
    assert all(address.startswith("/flows/") for address in ADDRESS.findall(page.text))
