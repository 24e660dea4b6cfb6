import pytest
from django.core.exceptions import ImproperlyConfigured

from casino.config import environment, settings_file


def test_the_settings_file_gives_back_whatever_was_written():
    written = {
        "CASINO_NAME": 'Bo\'s "No. 1" # 俱乐部 $HOME',
        "DATABASE_URL": "postgres://u:a%23@h/n",
    }
    assert settings_file.parse(settings_file.as_text(written)) == written


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("CASINO_NAME=Jade Club\r", "Jade Club"),
        ('  export CASINO_NAME = "Jade Club"  # on receipts', "Jade Club"),
        ("CASINO_NAME=Bo's#1", "Bo's#1"),
    ],
)
def test_a_setting_is_read_as_it_was_typed(line, value):
    assert settings_file.parse(f"# A comment\n\n{line}\n") == {"CASINO_NAME": value}


@pytest.mark.parametrize("line", ["hunter2", "B='hunter2", "A=hunter2"])
def test_a_bad_line_is_named_and_never_repeated(line):
    with pytest.raises(ValueError, match="line 2") as refused:
        settings_file.parse(f"A=1\n{line}")
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Casino.Example.com", "https://casino.example.com"),
        ("https://casino.example.com:8443/", "https://casino.example.com:8443"),
        ("localhost:8001", "http://localhost:8001"),
        ("[::1]", "http://[::1]"),
    ],
)
def test_an_address_means_https_unless_it_is_this_machine(typed, meant):
    assert environment.parse_address(typed).geturl() == meant


@pytest.mark.parametrize(
    "typed", ["http://casino.example.com", "a.example/lobby", "me@a.example", "a.example {", "a:b"]
)
def test_any_other_address_is_refused(typed):
    with pytest.raises(ImproperlyConfigured, match="must look like https"):
        environment.parse_address(typed)
