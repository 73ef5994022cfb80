import pytest

pytest.register_assert_rewrite("browser", "drawings", "harness", "manual")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
