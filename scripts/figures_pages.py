"""Fills in the figures of a Markdown page. Comments, which a reader does not see, say which figure stands where.

A formula names a key and a row of the results:

    ms radial/lapw                              a stored figure, or the computed gain, rate or ns
    gain eam/md_double_*                        the range over several rows: "1.9 to 3.1"
    ms radial/lapw / ms dropin/lapw             a ratio; with % in place of /, in percent

A formula after a number rewrites that number:

    it takes 5.70<!--= ms fmm/plummer_1048576--> ms

Formulas before a table rewrite its columns. A column without one is left alone. In each row, @ is the first name that
stands in backticks or in a comment:

    <!--columns: ; ms @; peer @; gain @-->
"""

import re

from figures_results import Results, rounded

NUMBER = r"\d(?:[\d,.]|e-)*"


def evaluate(results: Results, formula: str) -> str:
    def shown(key: str, name: str) -> str:
        value = results.number(key, name)
        if key not in results.rows[name]:
            return rounded(value)
        return f"{value:,.0f}" if value >= 10000 else results.stored(key, name)

    match formula.split():
        case [key, pattern]:
            names = sorted(results.names(pattern), key=lambda name: results.number(key, name))
            low, high = shown(key, names[0]), shown(key, names[-1])
            return low if low == high else f"{low} to {high}"
        case [key, name, "/" | "%" as operator, other_key, other]:
            ratio = results.number(key, name) / results.number(other_key, other)
            return rounded(ratio) if operator == "/" else f"{100 * ratio:.0f}"
    raise ValueError(f"not a formula: {formula}")


def filled_row(results: Results, formulas: list[str], row: str) -> str:
    name = re.search(r"(?:`|<!--)([\w/.-]+)(?:`|-->)", row)
    cells = row.split("|")[1:-1]
    if not name or len(cells) != len(formulas):
        raise ValueError(f"expected a row's name and {len(formulas)} cells: {row}")
    for column, formula in enumerate(formulas):
        if formula.strip():
            cells[column] = f" {evaluate(results, formula.replace('@', name[1]))} "
    return f"|{'|'.join(cells)}|"


def filled(results: Results, page: str) -> str:
    def table(found: re.Match[str]) -> str:
        formulas = found["formulas"].split(";")
        return found["head"] + "".join(filled_row(results, formulas, row) + "\n" for row in found["rows"].splitlines())

    def number(found: re.Match[str]) -> str:
        return evaluate(results, found["formula"]) + found["comment"]

    page, tables = re.subn(r"(?P<head><!--columns:(?P<formulas>.*)-->\n\n\|.*\n\|.*\n)(?P<rows>(\|.*\n)+)", table, page)
    page, numbers = re.subn(rf"{NUMBER}( to {NUMBER})?(?P<comment><!--=(?P<formula>.*?)-->)", number, page)
    if (tables, numbers) != (page.count("<!--columns:"), page.count("<!--=")):
        raise ValueError("a formula has no number before it, or no table after it")
    return page
