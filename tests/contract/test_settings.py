import pytest

from tests.contract.conftest import read_target


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"to": ""}, "lacks to"),
        ({"api_url": ""}, "lacks api_url"),
        ({"to": "9000000001"}, "country code"),
        ({"provider": "other"}, "meta or kapso"),
    ],
)
def test_an_operators_settings_must_name_everything(tmp_path, change, cause):
    settings = {
        **{"provider": "meta", "api_url": "http://127.0.0.1:8001/v25.0", "token": "t"},
        **{"phone_number_id": "2", "account_id": "1", "to": "+919000000001"},
        **{"template": "hello", "language": "en_US", **change},
    }
    path = tmp_path / "contract.toml"
    path.write_text("".join(f'{name} = "{value}"\n' for name, value in settings.items()))
    with pytest.raises(pytest.fail.Exception, match=cause):
        read_target(path)
