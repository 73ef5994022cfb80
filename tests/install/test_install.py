"""Follows docs/installing.md in a copy of the project. With HDFG_COMPILE_ANEW, no object file is borrowed."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BIN, ROOT

PAGE = (ROOT / "docs/installing.md").read_text(encoding="utf-8")
COMMANDS = [f"hdfg-{verb}" for verb in ("draw", "edit", "flatten", "report", "run", "translate")]


def block(holding):
    (found,) = [text for text in re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL) if holding in text]
    return found


def shell(script, folder, **variables):
    """With no hdfg on PATH but what the test has installed."""
    path = [part for part in os.environ["PATH"].split(os.pathsep) if not shutil.which(COMMANDS[0], path=part)]
    path[:0] = [str(variables.pop("bin"))] if "bin" in variables else []
    compiler = "c++" if "HDFG_COMPILE_ANEW" in os.environ else Path(__file__).with_name("borrowing_cxx")
    variables = {"PATH": os.pathsep.join(path), "CXX": compiler, "HDFG_BUILD": BIN.parent, **variables}
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


def checkout_in(folder):
    def is_no_source(parent, names):
        hidden = [name for name in names if name.startswith(".") or name == "__pycache__"]
        return hidden + [name for name in names if name.startswith("build") and Path(parent) == ROOT]

    checkout = shutil.copytree(ROOT, folder / "checkout", ignore=is_no_source)
    shell(
        "git init -q && git add . && git -c user.name=test -c user.email=test@invalid commit -qm Copy",
        checkout,
    )
    return checkout


@pytest.fixture
def work(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "work/examples")
    return tmp_path / "work"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    checkout = checkout_in(home)
    shell(block("meson install"), checkout, HOME=home)
    shutil.rmtree(checkout)
    return (home / ".local").rename(home / "moved")


def test_the_commands_work_from_a_moved_prefix(prefix, work):
    script = """
        hdfg-run examples/lenet.yaml --target cpp --random --check -o out.npz
        hdfg-draw examples/lenet.yaml -o out.html
        hdfg-translate examples/cholesky.yaml --target jax -o out
        hdfg-edit examples/lenet.yaml --fold -o out.hdfg && hdfg-flatten out.hdfg && hdfg-report out.hdfg
    """
    assert "cpp agrees with ref" in shell(script, work, bin=prefix / "bin")
    assert json.loads((prefix / "share/hdfg/design.schema.json").read_text())["title"] == "hdfg design"
    assert (prefix / "share/doc/hdfg/language.md").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_man_page_has_every_option(prefix, work, command):
    page = shell(f"man --warnings {command}", work, MANPATH=prefix / "share/man", MANWIDTH=200, LC_ALL="C")
    assert "warning:" not in page
    options = set(re.findall(r"--[a-z-]+", shell(f"{command} --help", work, bin=prefix / "bin")))
    assert {"--dim", "--man"} <= options <= set(re.findall(r"--[a-z-]+", page))


def test_shells_complete_options_and_targets(prefix, work):
    share = prefix / "share"
    bash = f"""
        source {share}/bash-completion/completions/hdfg-translate.bash
        _hdfg_translate hdfg-translate --dep hdfg-translate; echo ${{COMPREPLY[@]}}
        _hdfg_translate hdfg-translate ver --target; echo ${{COMPREPLY[@]}}
    """
    assert shell(bash, work).split() == ["--depfile", "verilog"]
    fish = f"""
        source {share}/fish/vendor_completions.d/hdfg-translate.fish
        complete -C 'hdfg-translate --target ver'
    """
    assert shell(
        'fish --no-config -c "$SCRIPT"', work, SCRIPT=fish, HOME=work, bin=prefix / "bin"
    ).startswith("verilog")
    zsh = f"""
        zmodload zsh/zpty; zpty typed zsh -f
        zpty -w typed 'fpath=({share}/zsh/site-functions $fpath); autoload compinit; compinit -uD'
        zpty -w typed 'hdfg-translate() {{ echo "got:$* end" }}'
        zpty -w typed $'hdfg-translate --targ\\tveri\\t'
        zpty -r typed line '*got:-* end*'; echo $line
    """
    assert "got:--target verilog end" in shell('timeout 60 zsh -fc "$SCRIPT"', work, SCRIPT=zsh)


def test_the_library_builds_a_program(prefix, work):
    headers = sorted((prefix / "include/hdfg").rglob("*.h"))
    includes = "".join(f'#include "{header.relative_to(prefix / "include/hdfg")}"\n' for header in headers)
    (work / "list.cpp").write_text(block("int main") + includes + "auto* draws = hdfg::make_picture;\n")
    (description,) = prefix.rglob("hdfg.pc")
    assert "model.py" in shell(block("pkg-config"), work, PKG_CONFIG_PATH=description.parent)


def change_the_import(work):
    window = work / "examples/kernel/window.yaml"
    window.write_text(window.read_text().replace("0.5", "2"))


def test_meson_and_cmake_follow_an_import(prefix, work):
    assert shell(block("by-cmake"), work, bin=prefix / "bin").count("success: 1 2 1") == 2
    again = "cmake --build by-cmake && by-cmake/smooth && ninja -C by-meson && by-meson/smooth"
    unchanged = shell(again, work)
    assert "no work to do" in unchanged
    assert "Generating" not in unchanged
    change_the_import(work)
    assert shell(again, work).count("success: 1 8 1") == 2


def test_it_is_a_subproject_from_a_git_url(tmp_path, work):
    url = checkout_in(tmp_path).as_uri()
    project = work / "examples/kernel"
    (project / "subprojects").mkdir()
    (project / "subprojects/hdfg.wrap").write_text(block("wrap-git").replace("$URL", url))
    (project / "list.cpp").write_text(block("int main"))
    with (project / "meson.build").open("a") as file:
        file.write(
            "executable('list', 'list.cpp', dependencies: dependency('hdfg'), cpp_args: '-std=c++20')\n"
        )
    build = "ninja -C by-meson smooth list && by-meson/smooth && by-meson/list examples/cholesky.yaml"
    output = shell(f"meson setup by-meson examples/kernel && {build}", work)
    assert "success: 1 2 1" in output
    assert "model.py" in output
    change_the_import(work)
    assert "success: 1 8 1" in shell(build, work)


@pytest.mark.parametrize("way", ["pip wheel", "git+"])
def test_pip_gives_the_commands_and_the_package(tmp_path, work, way):
    checkout, environment = checkout_in(tmp_path), tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", environment], check=True)
    shell(block(way), checkout, bin=environment / "bin", URL=checkout.as_uri())
    shutil.rmtree(checkout)
    assert all((environment / "bin" / command).exists() for command in COMMANDS)
    assert list(environment.rglob("hdfg/py.typed"))
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)
    (work / "example.py").write_text(example + "print(files, picture.svg[:5])\n")
    output = shell(f"{environment}/bin/python example.py", work, XDG_CACHE_HOME=work)
    assert "cholesky.py" in output
    assert "<?xml" in output
