"""Word benchmarks. The kind of a file is told from its columns."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mmsem.datasets import headers, tables
from mmsem.datasets.benchmarks import matrices, numbered, roles
from mmsem.datasets.benchmarks.arrays import is_array_file, read_arrays
from mmsem.datasets.benchmarks.categories import read_categories, read_relations
from mmsem.datasets.benchmarks.cells import Cells, as_matrices, summary
from mmsem.datasets.benchmarks.columns import Columns
from mmsem.datasets.benchmarks.interpretation import Interpretation
from mmsem.datasets.benchmarks.kinds import Benchmark, Norms, TuningSet
from mmsem.datasets.benchmarks.norms import read_norms
from mmsem.datasets.benchmarks.options import CONCRETENESS, BenchmarkOptions
from mmsem.datasets.benchmarks.pairs import read_pairs
from mmsem.datasets.benchmarks.ratings import score_choice
from mmsem.datasets.benchmarks.triplets import read_triplets
from mmsem.datasets.reading import Read, Reading
from mmsem.datasets.rows import Row, number
from mmsem.errors import MmsemError, UsageError, some
from mmsem.runtime import files
from mmsem.runtime.progress import log

_DEFAULTS = BenchmarkOptions()
_FOR_EVERY_FILE = {"kind", "header"}
_FOR_EVERY_TEXT = {"encoding", "quotes"}
_HEADINGS_SHOWN = 100
_MATRIX_KINDS = ("auto", "matrix")
_LETTER = re.compile(r"[^\W\d_]")
_UNSPLIT = re.compile(r"[;|]|[,:](?! )")  # In a term, a comma or a colon has a space after it.


def read_benchmark(path: Path, options: BenchmarkOptions = _DEFAULTS) -> Read[Benchmark]:
    read = read_benchmarks([path], options)
    return Read(read.value[path], read.readings)


def read_benchmarks(
    paths: Sequence[Path], options: BenchmarkOptions = _DEFAULTS, concreteness: Path | None = None
) -> Read[dict[Path, Benchmark]]:
    """All the files of one command. A choice applies to those that it fits, and must fit one."""
    options_of_file = dict.fromkeys(paths, options)
    is_alone = len(options_of_file) == 1
    if concreteness:
        options_of_file.setdefault(concreteness, _for_concreteness(options))
    benchmarks = {}
    readings = []
    headings: list[str] = []
    used = set(_FOR_EVERY_FILE)
    for path, own_options in options_of_file.items():
        interpretation = _interpreted(path, own_options, is_alone=is_alone and path in paths)
        benchmarks[path] = interpretation.benchmark
        readings.append(Reading(path, "; ".join(interpretation.facts) + "."))
        used |= interpretation.used
        headings += interpretation.headings
    _check_score_columns(options, used, headings)
    _check_all_used(options, used, readings)
    norms = benchmarks[concreteness] if concreteness else None
    if isinstance(norms, Norms) and len(norms.columns) > 1:
        raise MmsemError(f"--concreteness takes one column of {concreteness}, not {len(norms.columns)}.")
    return Read(benchmarks, tuple(readings))


def _for_concreteness(options: BenchmarkOptions) -> BenchmarkOptions:
    """Columns' numbers are meant for the benchmarks."""
    headed = tuple(choice for choice in options.score_columns if _LETTER.search(choice))
    return dataclasses.replace(
        options, kind=CONCRETENESS, header="auto", word_columns=None, rater_columns=None, score_column=headed
    )


def _interpreted(path: Path, options: BenchmarkOptions, *, is_alone: bool) -> Interpretation:
    if path.is_dir():
        return _read_folder(path, options, is_alone=is_alone)
    contents = _read_file(path, options, is_alone=is_alone)
    if isinstance(contents, Interpretation):
        return contents
    benchmark = as_matrices([contents])
    return Interpretation(benchmark, [summary(benchmark), *contents.facts], contents.used)


def _read_folder(folder: Path, options: BenchmarkOptions, *, is_alone: bool) -> Interpretation:
    """A matrix for each subject, who is named after the file."""
    names = options.item_names and options.item_names.resolve()
    paths = [path for path in files.visible_files(folder) if path.resolve() != names]
    parts = []
    for path in paths:
        part = _read_file(path, options, is_alone=is_alone)
        if not isinstance(part, Cells):
            raise MmsemError(
                f"{folder} is a folder, so it must hold subjects' matrices, but {path.name} is not square. "
                "If each file lists one subject's pairs, give --kind matrix. Otherwise give each file its own -b."
            )
        name = path.relative_to(folder).with_suffix("").as_posix()
        subjects = [name] if len(part.subjects) == 1 else [f"{name} {subject}" for subject in part.subjects]
        parts.append(dataclasses.replace(part, subjects=subjects))
        if part.are_distances != parts[0].are_distances:
            raise MmsemError(f"Of {paths[0]} and {path}, only one seems to hold distances. Give them the same layout.")
    if not parts:
        raise MmsemError(f"{folder} is an empty folder. Give a benchmark, or a folder of subjects' matrices.")
    benchmark = as_matrices(parts)
    facts = dict.fromkeys(fact for part in parts for fact in part.facts)
    used = {option for part in parts for option in part.used}
    return Interpretation(benchmark, [f"{summary(benchmark)}, from {len(parts):,} files", *facts], used)


def _read_file(path: Path, options: BenchmarkOptions, *, is_alone: bool) -> Interpretation | Cells:
    data = tables.read_bytes(path)
    if is_array_file(data):
        if options.kind not in _MATRIX_KINDS:
            raise MmsemError(f"{path} is an array, so it can be read only as a matrix.")
        cells = matrices.read_unlabelled(path, read_arrays(data, path), options, is_alone=is_alone)
        return _noting(cells, [_named_by(options)], {"item_names"})
    table, used = _table(data, path, options, is_alone=is_alone)
    if numbered.are_numbers(table.rows):
        contents = _read_numbered(path, table.rows, options, is_alone=is_alone)
        return _noting(contents, [_named_by(options), table.how], {"item_names", *used})
    square = matrices.square_table(path, table.rows) if options.kind in _MATRIX_KINDS else None
    if square:
        cells = matrices.read_square(square, options, is_alone=is_alone)
        return _noting(cells, [*skipped_titles(square), table.how], used)
    columns = Columns.of(path, table.rows, options.header)
    contents = _read_kind(columns, options, is_alone=is_alone)
    contents = dataclasses.replace(contents, used=contents.used - _absent(columns, options))
    if isinstance(contents, Interpretation):
        contents = dataclasses.replace(contents, headings=[columns.as_choices([column]) for column in columns.numeric])
    return _noting(contents, [*skipped_titles(columns), table.how], used)


def _read_numbered(path: Path, rows: list[Row], options: BenchmarkOptions, *, is_alone: bool) -> Interpretation | Cells:
    if matrices.is_bare_square(rows, options):
        return matrices.read_unlabelled(path, matrices.bare_square(path, rows), options, is_alone=is_alone)
    columns, own_options = numbered.with_names(path, rows, options)
    contents = _read_kind(columns, own_options, is_alone=is_alone)
    return dataclasses.replace(contents, used=contents.used - _absent(columns, options))


def _named_by(options: BenchmarkOptions) -> str:
    assert options.item_names
    return f"{options.item_names.name} names the items, from 0"


def _noting(contents: Interpretation | Cells, facts: list[str], used: set[str]) -> Interpretation | Cells:
    return dataclasses.replace(contents, facts=contents.facts + facts, used=contents.used | used)


def _table(data: bytes, path: Path, options: BenchmarkOptions, *, is_alone: bool) -> tuple[tables.Table, set[str]]:
    """With the options that it took. A separator that this file lacks may be meant for another."""
    table = tables.parse_table(data, path, options, _is_benchmark)
    if table.sheet is not None:
        return table, {"sheet"}
    if is_alone or options.separator == "auto" or _is_benchmark(table.rows):
        return table, {"separator", *_FOR_EVERY_TEXT}
    unchosen = dataclasses.replace(options, separator="auto")
    return tables.parse_table(data, path, unchosen, _is_benchmark), _FOR_EVERY_TEXT


def _is_benchmark(rows: list[Row]) -> bool:
    return are_judgements(rows) or numbered.are_numbers(rows)


def are_judgements(rows: list[Row]) -> bool:
    """Whether most rows hold two terms, or one word and a number."""
    rows = headers.without_comments(rows)
    return sum(map(_is_judgement, rows)) > len(rows) / 2


def _is_judgement(row: Row) -> bool:
    terms = [cell for cell in row.cells if _LETTER.search(cell) and number(cell) is None]
    if not terms or _UNSPLIT.search(terms[0]) or any("\t" in term for term in terms):
        return False
    has_number = any(number(cell) is not None for cell in row.cells)
    return len(terms) > 1 or (has_number and " " not in terms[0])


def _read_kind(table: Columns, options: BenchmarkOptions, *, is_alone: bool) -> Interpretation | Cells:
    match roles.kind_of(table, options):
        case "matrix":
            return matrices.read_long(table, options, is_alone=is_alone)
        case "pairs":
            return read_pairs(table, options, is_alone=is_alone)
        case "categories":
            return read_categories(table, options)
        case "relations":
            return read_relations(table, options)
        case "triplets":
            return read_triplets(table, options)
        case _:
            return read_norms(table, options)


def skipped_titles(table: Columns) -> list[str]:
    """A clause for the reading, if any rows were skipped."""
    if not table.titles:
        return []
    first = table.titles[0].line
    last = table.titles[-1].line
    return [f"line {first} is taken for a title" if first == last else f"lines {first} to {last} are taken for a title"]


def _absent(table: Columns, options: BenchmarkOptions) -> set[str]:
    """The options that name columns which this table lacks."""
    choices = {
        "word_columns": options.word_columns,
        "class_column": [options.class_column or ""],
        "choice_column": [options.choice_column or ""],
    }
    return {name for name, columns in choices.items() if not table.chosen(columns)}


def _check_score_columns(options: BenchmarkOptions, used: set[str], headings: list[str]) -> None:
    for choice in options.score_columns:
        if score_choice(choice) not in used:
            others = [name for name in dict.fromkeys(headings) if name != choice]
            advice = f"Choose among these: {some(others, _HEADINGS_SHOWN)}." if others else "Leave it out."
            raise UsageError(f"--score-column {choice} fits none of the files. {advice}")


def _check_all_used(options: BenchmarkOptions, used: set[str], readings: list[Reading]) -> None:
    unused = []
    for name, value in vars(options).items():
        if name not in used and name != "score_column" and value != getattr(_DEFAULTS, name):
            given = f"--{name.replace('_', '-')}"
            if not isinstance(value, bool):
                given += f" {','.join(value) if isinstance(value, tuple) else value}"
            unused.append(given)
    if unused:
        without_it = " ".join(map(str, readings))
        raise UsageError(f"{unused[0]} fits none of the files. Correct it, or leave it out to read this: {without_it}")


def read_tuning_set(
    path: Path, options: BenchmarkOptions = _DEFAULTS, held_out: Sequence[Path] = ()
) -> Read[TuningSet]:
    read = read_benchmarks([path, *held_out], options)
    return Read(tuning_set_among(read.value, path, held_out), read.readings)


def tuning_set_among(benchmarks: Mapping[Path, Benchmark], path: Path, held_out: Sequence[Path]) -> TuningSet:
    """Without the items of the held-out benchmarks."""
    tuning_set = _tunable(benchmarks[path], f"{path} cannot be tuned on")
    others = [_tunable(benchmarks[other], f"{other} cannot be held out") for other in held_out]
    held_out_keys = {key for other in others for key in other.keys}
    is_kept = np.array([key not in held_out_keys for key in tuning_set.keys])
    if not is_kept.all():
        log.info("Left %d held-out items out of the tuning set.", (~is_kept).sum())
    return tuning_set.select(is_kept)


def _tunable(benchmark: Benchmark, refusal: str) -> TuningSet:
    if isinstance(benchmark, TuningSet):
        return benchmark
    raise MmsemError(
        f"{refusal}: that takes one column of rated pairs, matrices, triplets, or words with their classes."
    )
