"""Usage: read_history.py HISTORY.csv

Prints a psql script that loads a match history into the table "history". It takes the file as
spreadsheets save it, and where it would have to guess, it stops and names the line.
"""

import csv
import io
import re
import sys
import unicodedata
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path

REQUIRED = ("match_id", "played_at", "player", "team", "rank")
HEADER_WITHIN_LINES = 50
NO_VALUE = {"na", "n/a", "#n/a", "null", "\\n", "-"}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
LOOKS_NUMERIC = re.compile(r"[-+\u2212(]?[\d.,'\s]*\d[\d.,'\s]*[%)-]?")
DAY_AND_MONTH = re.compile(r"(\d\d?)[-./](\d\d?)[-./](\d+)")


class Unreadable(Exception):
    pass


@dataclass
class Column:
    name: str
    values: list[str]
    lines: list[int]

    def refuse(self, value: str, problem: str) -> Unreadable:
        line = self.lines[self.values.index(value)]
        return Unreadable(f"line {line}: {self.name} {repr(value) + ' ' if value else ''}{problem}")

    def distinct(self) -> list[str]:
        return [value for value in dict.fromkeys(self.values) if value]

    def replace(self, replacements: dict[str, str]) -> None:
        self.values = [replacements.get(value, value) for value in self.values]


def column_name(heading: str) -> str:
    name = re.sub(r"\W+", "_", heading.lower()).strip("_")
    return next((known for known in REQUIRED if known.replace("_", "") == name), name)


def find_header(text: str) -> tuple[int, str]:
    """Returns how many lines stand above the header, and the separator."""
    missing = list(REQUIRED)
    for skipped, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN_LINES)):
        for separator in ",;\t|":
            names = {column_name(heading) for heading in line.split(separator)}
            missing = min(missing, [name for name in REQUIRED if name not in names], key=len)
            if not missing:
                return skipped, separator
    raise Unreadable(f"no column {', '.join(missing)}; a history needs {', '.join(REQUIRED)}")


def read_columns(text: str, skipped: int, separator: str) -> list[Column]:
    reader = csv.reader(
        islice(io.StringIO(text), skipped, None), delimiter=separator, skipinitialspace=True
    )
    names = [column_name(heading) for heading in next(reader)]
    rows: list[list[str]] = []
    lines: list[int] = []
    for cells in reader:
        row = [cell.strip() for cell in cells]
        line = skipped + reader.line_num
        if any(row[len(names) :]):
            raise Unreadable(f"line {line}: more values than the header has columns")
        if any(row):
            rows.append(row + [""] * (len(names) - len(row)))
            lines.append(line)
    if not rows:
        raise Unreadable("no rows below the header")
    for name, count in Counter(names).items():
        if name and count > 1:
            raise Unreadable(f"line {skipped + 1}: two columns are named {name}")
    return [Column(name, list(values), lines) for name, values in zip(names, zip(*rows)) if name]


def settle_numbers(column: Column, separator: str) -> str:
    """Returns the column's type. Among numbers a word is a mistake, not a reason for text."""
    if column.name not in REQUIRED:
        column.replace({value: "" for value in column.distinct() if value.lower() in NO_VALUE})
    values = column.distinct()
    numeric = {v for v in values if NUMBER.fullmatch(v) or LOOKS_NUMERIC.fullmatch(v)}
    if 2 * sum(value in numeric for value in column.values) <= sum(map(bool, column.values)):
        return "boolean" if column.name in ("home", "quit") else "text"

    # Where commas separate fields a point is a decimal point. Elsewhere 1.234 may be either.
    for mark in ",." if separator == ";" else ",":
        marked = [value for value in values if mark in value]
        if marked and all(GROUPED.fullmatch(value) for value in marked):
            raise column.refuse(marked[0], "may be thousands or a fraction; save it unformatted")
    plain = {value: value.replace(",", ".") for value in values}
    for value in values:
        if not NUMBER.fullmatch(plain[value]):
            raise column.refuse(value, "is not a plain number")
    numbers = {value: Decimal(plain[value]) for value in values}
    column.replace({value: str(int(n) if n == int(n) else n) for value, n in numbers.items()})
    return "numeric"


def settle_ids(column: Column) -> str:
    """Ids that are all numbers sort as numbers, which orders the matches of one moment."""
    whole = all(re.fullmatch(r"(0|[1-9][0-9]*)(\.0+)?", value) for value in column.distinct())
    if whole:
        column.replace({value: value.partition(".")[0] for value in column.distinct()})
    return "numeric" if whole else "text"


def respellings(column: Column) -> dict[str, str]:
    """Maps each value that differs from a commoner one only as typing does, to that one."""
    commonest: dict[str, str] = {}
    found = {}
    for value, _ in Counter(column.values).most_common():
        key = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        if commonest.setdefault(key, value) != value:
            found[value] = commonest[key]
    return found


def date_order(column: Column) -> str:
    """Returns the DateStyle that the dates themselves prove. PostgreSQL does the parsing."""
    for value in column.distinct():
        if NUMBER.fullmatch(value) and not re.fullmatch(r"\d{8}", value):
            raise column.refuse(value, "is a number; write dates as 2024-12-31")
    dates = [found for found in map(DAY_AND_MONTH.match, column.distinct()) if found]
    for date in dates:
        if len(date[3]) != 4:
            raise column.refuse(date.string, "has no century; write dates as 2024-12-31")
    if any(int(date[1]) > 12 for date in dates):
        return "DMY"
    if dates and not any(int(date[2]) > 12 for date in dates):
        raise column.refuse(dates[0].string, "may be day or month first; write dates as 2024-12-31")
    return "MDY"


def settle_type(column: Column, separator: str) -> str:
    if column.name in REQUIRED and "" in column.values:
        raise column.refuse("", "is empty")
    match column.name:
        case "played_at":
            return "timestamptz"
        case "player":
            for rare, common in islice(respellings(column).items(), 5):
                print(f"Note: {rare!r} and {common!r} count as two players.", file=sys.stderr)
            return "text"
        case "match_id" | "party":
            return settle_ids(column)
        case "mode" | "character":
            column.replace(respellings(column))
            return "text"
        case _:
            return settle_numbers(column, separator)


def write_script(text: str) -> None:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Unreadable(f"line {line}: a NUL character; save the file as CSV in UTF-8")
    skipped, separator = find_header(text)
    columns = read_columns(text, skipped, separator)
    definitions = ", ".join(f'"{c.name}" {settle_type(c, separator)}' for c in columns)
    order = date_order(next(column for column in columns if column.name == "played_at"))

    # In COPY's text format no value can end the data and be read as a command.
    escapes = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n"})
    script = [f"SET DateStyle = 'ISO, {order}';", "SET TimeZone = 'UTC';"]
    script += [f"CREATE TABLE history ({definitions});", "COPY history FROM STDIN (NULL '');"]
    for row in zip(*(column.values for column in columns)):
        script.append("\t".join(value.translate(escapes) for value in row))
    sys.stdout.buffer.write("\n".join(script + ["\\.\n"]).encode())


def main(path: str) -> None:
    try:
        write_script(unicodedata.normalize("NFC", Path(path).read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        sys.exit(f"{path}: not UTF-8 at byte {error.start}; save the file as CSV in UTF-8")
    except OSError as error:
        sys.exit(f"{path}: {error.strerror}")
    except (Unreadable, csv.Error) as error:
        sys.exit(f"{path}: {error}")


if __name__ == "__main__":
    main(sys.argv[1])
