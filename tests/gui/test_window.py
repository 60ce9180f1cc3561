"""The window as a whole."""


def test_it_says_when_there_are_no_runs(launch):
    assert launch().find("label", "No Runs")
