import numpy as np
import sklearn

from voxtune.hashing import code_of, digest


def test_a_digest_tells_apart_what_would_join_to_the_same_bytes():
    parts = [("ab", "c"), ("a", "bc"), (b"ab", b"c"), (b"a", b"bc"), (np.zeros((2, 3)),), (np.zeros((3, 2)),)]
    assert len({digest(*each) for each in parts}) == len(parts)


def test_code_covers_what_a_module_imports_from_its_package_and_its_libraries(tmp_path, monkeypatch):
    package = tmp_path / "their_methods"
    package.mkdir()
    sources = {"__init__": "", "method": "from . import helper", "helper": "import sklearn.svm", "unrelated": ""}
    monkeypatch.syspath_prepend(tmp_path)

    def code(**changed):
        for name, source in (sources | changed).items():
            (package / f"{name}.py").write_text(source)
        return code_of.__wrapped__("their_methods.method", within=("their_methods",))

    assert code().libraries == {"scikit-learn": sklearn.__version__}
    assert code(unrelated="x = 1") == code()
    assert code(helper="import sklearn.svm\nx = 1").source != code().source
