"""The paper can be read in core/: its guide is complete, and each formula has an example."""

import doctest
import inspect
import pkgutil
import re

import pytest

import recfolio as rf
from recfolio import core
from recfolio.core import equations
from recfolio.core.example import example

NUMBERED = {
    int(number): function
    for _, function in inspect.getmembers(equations, inspect.isfunction)
    for number in re.findall(r"Equation (\d):", function.__doc__ or "")
}


def test_the_guide_names_every_file():
    listed = re.findall(r"(?m)^    [ *] (\w+)  ", core.__doc__)
    assert sorted(listed) == [module.name for module in pkgutil.iter_modules(core.__path__)]


def test_the_equations_stand_in_order_and_are_the_code_that_runs():
    in_order = sorted(NUMBERED, key=lambda number: NUMBERED[number].__code__.co_firstlineno)
    assert in_order == list(range(1, 9))
    for function in map(NUMBERED.get, range(1, 8)):
        assert rf.METRICS[function.__name__].function is function


@pytest.mark.parametrize("formula", [*NUMBERED.values(), rf.Popular, rf.UKNN, rf.IKNN, rf.WMF])
def test_each_formula_has_a_worked_example(formula):
    assert doctest.DocTestParser().get_examples(formula.__doc__)


def test_the_cosines_of_the_example_are_as_it_says():
    columns = example()[1].train.matrix.toarray().T
    stated = re.findall(r"cos\((\w), (\w)\) = (0\.\d+)", core.example.__doc__)
    assert len(stated) == 6
    for a, b, cosine in stated:
        x, y = columns["abcdef".index(a)], columns["abcdef".index(b)]
        assert x @ y / (x.sum() * y.sum()) ** 0.5 == pytest.approx(float(cosine), abs=0.0005)
