import pytest

from voxtune.tracking.orders import has_password, without_passwords


@pytest.mark.parametrize("password", ["hunter2", "hun/ter+2==", "hun@ter:2"])
@pytest.mark.parametrize(
    "form", ["postgresql://ada:{}@db:5432/runs", "postgresql://ada@lab:{}@db/runs", "mysql://db:3306?password={}&a=b"]
)
def test_a_password_is_found_and_masked_whatever_signs_it_holds(form, password):
    assert has_password(form.format(password))
    masked = without_passwords(f"no answer at {form.format(password)} (refused)")
    assert masked == f"no answer at {form.format('***')} (refused)"


@pytest.mark.parametrize(
    "uri", ["http://mlflow:5000/api", "http://ada@mlflow", "models:/voices@best", "sqlite:///a.db"]
)
def test_an_address_without_one_is_left_alone(uri):
    assert not has_password(uri)
    assert without_passwords(uri) == uri
