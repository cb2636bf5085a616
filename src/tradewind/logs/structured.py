"""Which fields a JSON line has."""

from tradewind.config import settings

SECTIONS = ("elasticsearch", "opensearch")
OF_TASKS = ("asctime", "filename", "lineno", "levelname", "name", "message")


def section() -> str:
    """The one whose settings are in force: the first that has a host, or else that prints."""
    if settings.ELASTIC_HOST.is_given():
        return "elasticsearch"
    signs = settings.OPENSEARCH_HOST.is_given, settings.OPENSEARCH_STDOUT.get
    is_open = any(sign() for sign in signs) or settings.OPENSEARCH_WRITES.get()
    return "opensearch" if is_open else "elasticsearch"


def fields() -> tuple[str, ...]:
    is_elastic = section() == "elasticsearch"
    return (settings.ELASTIC_FIELDS if is_elastic else settings.OPENSEARCH_FIELDS).get()


def wants_places() -> bool:
    """Whether tasks' lines must name the code that logs them, for the shipper to pass on."""
    if not settings.REMOTE_LOGGING.get() or settings.REMOTE_LOG_FOLDER.get():
        return False
    return "filename" in fields() or "lineno" in fields()
