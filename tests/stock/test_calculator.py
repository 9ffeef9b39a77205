import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

SUMS = """
12 * (3 + 4) = 84 | 0.1 + 0.2 = 0.3 | 1/3*3 = 1 | 2/3 = about 0.6666666667 | -2^2 = -4 | 2**3**2 = 512 | 2^-1 = 0.5
7 x 8 = 56 | 7x8 = 56 | 7 × 8 ÷ 2 − 1 = 27 | 3² + 4² = 25 | √16 + 9 = 13 | 2(3+4) = 14 | (1+2)(3+4) = 21
2pi = about 6.283185307 | 1,234 * 1,000 = 1234000 | $1,250.50 + $10 = 1260.5 | 1_000 + 1e3 = 2000 | 007 + .5 = 7.5
15% of 80 = 12 | 80 + 15% = 92 | 80 - 25 percent = 60 | 20% off 50 = 40 | 80 * 15% = 12 | 10% + 5% = 0.15
15% of 84 quid = 12.6 | 640 kroner / 4 = 160 | 20 bucks + $5 = 25
100 + 10% of 50 = 105 | 10 % 3 = 1 | 10%3 = 1 | 10 mod 3 = 1 | 7 // 2 = 3 | 50% - 10% = 0.4 | 5! = 120
What is twelve times twenty-one? = 252 | two hundred and five plus a thousand = 1205 | three point one four = 3.14
one million two hundred thousand and six = 1200006 | 1.5 million / 3 = 500000 | 2 dozen = 24 | half of 9 = 4.5
two thirds of 90 = 60 | two and a half times 4 = 10 | 1½ * 2 = 3 | the square root of 144 = 12 | 5 squared = 25
2 to the power of 10 = 1024 | 2 to the 8th power = 256 | 100 divided by 8 = 12.5 | subtract 3 from 10 = 7
add 2 and 3 = 5 | divide 10 by 4 = 2.5 | average of 1, 2 and 6 = 3 | sum([1, 2, 3]) = 6 | negative 3 minus 2 = -5
math.sqrt(2) = about 1.414213562 | sqrt(2)^2 = 2 | sqrt(1,024) = 32 | max(100,200) = 200 | max(1,000, 20) = 1000
log(1000) = 3 | math.log(e) = 1 | log(8, 2) = 3 | log10(100) = 2 | round(2.5) = 3 | round(2.675, 2) = 2.68
sin(30 degrees) = 0.5 | cos(90°) = 0 | sin(pi) = 0 | (-8)^(1/3) = -2 | abs(-3) = 3 | gcd(12, 18) = 6
sin(30) = about -0.9880316241, with angles in radians | \\frac{1}{2} \\times 4 = 2 | 2+2= = 4
2^100 = 1267650600228229401496703205376 | 100! = about 9.332621544 times 10 to the power of 157
1000 * (1 + 0.05/365)^3650 = about 1648.664814 | 10000000000/3 = about 3333333333.33
10 divided by half of 4 = 5 | 1/2 million = 500000 | 10 divided by 1/2 = 20 | square root of half of 8 = 2
2 * 20% off 50 = 80 | 1/3 off 60 = 40 | 100 / 25% of 8 = 50 | 8 to the power of 1/3 = 2 | 3/2 of 4 = 6 | twice 4 = 8
1e-20 = 1 times 10 to the power of -20 | 15% (80) = 12 | 3 x -2 = -6 | 1,000 and a half = 1000.5
"""


@pytest.mark.parametrize("case", re.split(r" \| |\n", SUMS.strip()))
def test_reads_sums_as_they_are_written(say, case):
    expression, _, answer = case.rpartition(" = ")
    assert say("calculate", expression=expression) == f"The answer is {answer}."


@pytest.mark.parametrize(
    ("cause", "expressions"),
    [
        ("divides by zero", ["1/0", "5 mod 0", "0^-1", "tan(90 degrees)"]),
        ("real numbers", ["sqrt(-1)", "ln(0)", "(-4)^0.5", "(-1)!", "asin(2)"]),
        ("too large", ["9^9^9^9", "1e999999999", "99999999!", "exp(1e9)", "round(1, 10^9)", "0.5^99999", "2^(2^900)"]),
        ("can't read", ["__import__('os')", "(1).real", "3,5 + 1", "1 1/2", "5 apples", "2x + 1 = 5", "1.2.3", "5!!"]),
        ("can't read", ["0x10", "5 km + 3", "1 + ٣ apples", "2x + 1", "2x - 1"]),
        ("can't read", ["10 divided by twice 5", "multiply 2 by 3 plus 4", "sum of 1 and 2 times 3"]),
        ("percentage or a fraction", ["$1 off $20", "$0.50 off $20", "3 of 4"]),
        ("?", ["5/4 million", "3/4 squared", "a million and a half", "2027-12-25 + 3", "12/25/2027 - 1"]),
        ("currencies", ["$10 + €5", "10 dollars + 5 euros"]),
        ("unfinished", ["", "2 +", "(1 + 2"]),
        ("whole number", ["2.5!"]),
        ("number of values", ["sqrt(1, 2)"]),
        ("nested", ["(" * 200 + "1" + ")" * 200, "-" * 400 + "1"]),
        ("500 characters", ["1+" * 300 + "1"]),
    ],
)
def test_refuses_with_the_cause(refusal, cause, expressions):
    for expression in expressions:
        assert cause in refusal("calculate", expression=expression), expression


def combine(sums):
    def join(left, symbol, right):
        value = {"+": left[1] + right[1], "-": left[1] - right[1], "*": left[1] * right[1]}[symbol]
        return f"({left[0]} {symbol} {right[0]})", value

    return st.builds(join, sums, st.sampled_from("+-*"), sums)


@given(st.recursive(st.integers(-9999, 9999).map(lambda n: (f"{n / 10:,}", Fraction(n, 10))), combine, max_leaves=8))
def test_is_exact(say, case):
    assert Fraction(say("calculate", expression=case[0]).removeprefix("The answer is ")[:-1]) == case[1]


PIECES = "9 0 99999 1e308 .5 ( ) ^ ! % - * / , pi sqrt log round comb lcm tan exp of off mod million half ² ٣ x"


@given(st.text() | st.lists(st.sampled_from(PIECES.split())).map(" ".join))
def test_any_text_gets_an_answer_or_a_plain_refusal(box, expression):
    result = box.call("calculate", {"expression": expression})
    assert result.text.startswith("The answer is" if result.ok else ("That", "I ", "Is ", "A sum", '"Of'))
