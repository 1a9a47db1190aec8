"""What the manual names exists: links, files, commands, options and functions. And it names all that users need."""

import re
import subprocess
import tomllib

import pytest
import typer.main

import voxtune
from support.docs import PAGES, ROOT, blocks, lines_of, tokens, voxtune_lines
from voxtune.cli.app import app
from voxtune.study.loading import study_file
from voxtune.study.schema import SECTIONS, Study

COMMANDS = typer.main.get_command(app).commands
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
MANUAL = [page for page in PAGES if page.name != "CHANGELOG.md"]

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def spans(*pages):
    return [token.content for page in pages for token in tokens(page) if token.type == "code_inline"]


def anchors(page):
    found = tokens(page)
    headings = [found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    return [target for target in targets if target and not target.startswith("http")]


def options_of(command):
    return {name for parameter in command.params for name in parameter.opts if name.startswith("--")}


@every_page
def test_every_block_is_of_a_kind_that_a_test_checks(page):
    """Here `sh`; in test_examples.py the study files, the rows and the entry points; in test_walk.py `python`."""
    kinds = {"sh", "yaml", "csv", "python"} | ({"toml"} if page.name == "extending.md" else set())
    assert {block.info for block in blocks(page)} <= kinds
    assert len(blocks(page, "toml")) <= 1


@every_page
def test_every_link_leads_to_a_file_and_its_heading(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = (page.parent / file).resolve() if file else page
        assert target.is_file(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= set(links(ROOT / "README.md"))
    assert {picture.name for picture in ROOT.glob("docs/*.png")} <= set(links(ROOT / "docs/figures.md"))


def test_the_pages_that_other_files_name_exist():
    tops = ("platform", "trainables", "studies", "cluster", "infra", "benchmarks")
    suffixes = (".py", ".yaml", ".yml", ".service", ".sh", ".sbatch")
    files = [file for top in tops for file in (ROOT / top).rglob("*") if file.suffix in suffixes]
    named = {(file, page) for file in files for page in re.findall(r"\bdocs/\w+\.md", file.read_text())}
    assert named
    assert not {(file, page) for file, page in named if not (ROOT / page).exists()}


@every_page
def test_shell_blocks_are_bash_and_voxtune_takes_their_lines(page, tmp_path):
    for block in blocks(page, "sh"):
        subprocess.run(["bash", "-n"], input=block.content, text=True, check=True)
        for name, *arguments in voxtune_lines(block.content):
            given = COMMANDS[name].make_context(name, arguments).params
            if study := given.get("study"):
                assert study_file(study) or study.endswith(".csv"), study
            if name == "templates" and given["name"]:
                assert voxtune.copy_template(given["name"], tmp_path)
            if name == "import":
                with pytest.raises(voxtune.InputError, match="absent"):  # and not about its kind
                    voxtune.import_corpus(given["kind"], tmp_path / "absent", tmp_path, progress=False)


@every_page
def test_the_repositorys_files_and_extras_that_it_names_exist(page):
    shell = [" ".join(words) for block in blocks(page, "sh") for words in lines_of(block.content)]
    text = "\n".join([*shell, *spans(page)])
    for path in re.findall(r"(?<![\w/.-])(?:benchmarks|cluster|infra|tests|studies)/[\w./*-]+", text):
        assert path.startswith("studies/data") or "NAME" in path or [*ROOT.glob(path)], path
    assert set(re.findall(r"(?:--extra |\.\[)(\w+)", text)) <= set(PROJECT["optional-dependencies"])


def test_the_scripts_behind_the_figures_exist():
    scripts = {found[0] for span in spans(ROOT / "docs/figures.md") if (found := re.match(r"\w+\.py\b", span))}
    assert scripts
    assert scripts <= {script.name for script in ROOT.glob("benchmarks/*.py")}


@every_page
def test_commands_and_functions_in_the_text_exist(page):
    for span in spans(page):
        if call := re.match(r"voxtune ([a-z]+)(.*)", span):
            assert set(re.findall(r"--[\w-]+", call[2])) <= options_of(COMMANDS[call[1]]), span
        if function := re.match(r"voxtune\.(\w+)\(", span):
            assert function[1] in voxtune.__all__, span


def test_every_command_option_key_method_and_input_is_in_the_manual():
    words = set(re.findall(r"[\w-]+", " ".join([*spans(*MANUAL), *(b.content for p in MANUAL for b in blocks(p))])))
    keys = {key for section in (Study, *SECTIONS.values()) for key in section.model_fields}
    options = {name for command in COMMANDS.values() for name in options_of(command)}
    assert not {*COMMANDS, *options, *keys} - words
    named = {*PROJECT["entry-points"]["voxtune.methods"], *PROJECT["entry-points"]["voxtune.inputs"]}
    assert not named - set(spans(ROOT / "docs/methods.md"))
    assert f"{len(PROJECT['entry-points']['voxtune.methods'])} methods" in (ROOT / "README.md").read_text()
