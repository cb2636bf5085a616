import pytest


@pytest.fixture
def here(sqlite_home):
    return sqlite_home


@pytest.fixture
def why(here):
    return lambda *arguments: Answer(here, arguments)


class Answer:
    def __init__(self, home, arguments):
        self.text = home.call("why", *arguments).stdout
        self.reasons = home.reasons(*arguments)
        print(self.text)

    def every(self, reasons=None):
        for reason in self.reasons if reasons is None else reasons:
            yield reason
            yield from self.every(reason.get("because", []))

    @property
    def causes(self):
        return [reason["cause"] for reason in self.every()]

    def __getitem__(self, cause):
        return next(reason for reason in self.every() if reason["cause"] == cause)
