from rich.console import Console

from drymodel.cli import output


def test_a_wide_table_is_continued_below_and_no_number_is_broken(capsys, monkeypatch):
    monkeypatch.setattr(output, "_console", lambda: Console(width=40))
    numbers = [f"0.00{number}7889" for number in range(8)]
    headers = ["curve", *(f"column_{number}" for number in range(8))]
    output.show_grid("Title", headers, [["a rather long name", *numbers]])
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 40
    assert all(text in printed for text in (*headers, *numbers, "rather"))
