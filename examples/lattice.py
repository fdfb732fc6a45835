"""Draws the README's picture: python examples/lattice.py > docs/lattice.svg"""

import markova

SENTENCES = """
Mary/PER flew to Paris/LOC on Monday
Paris/PER Moore/PER wrote to John/PER
John/PER Smith/PER lives in New/LOC York/LOC
we met Jordan/PER at noon
they drove to Jordan/LOC in May
Anna/PER Lee/PER met Tom/PER in Rome/LOC
Tom/PER wrote to Mary/PER Jones/PER
the train to London/LOC left early
Jack/PER London/PER wrote books
Lucy/PER works in San/LOC Diego/LOC
she met Diego/PER in Madrid/LOC
Florence/PER flew to Cape/LOC Town/LOC
it rained in Florence/LOC on Friday
Peter/PER called Anna/PER from Oslo/LOC
"""

X, y = [], []
for line in SENTENCES.strip().splitlines():
    words, _, kinds = zip(*(item.partition("/") for item in line.split()), strict=True)
    X.append(words)
    y.append(
        [
            f"{'I' if kind == before else 'B'}-{kind}" if kind else "O"
            for before, kind in zip(("", *kinds), kinds, strict=False)
        ]
    )

template = "U0:%x[0,0]\nU1:%x[-1,0]\nU2:%x[1,0]\nU3:%x[0,0|shape]\nB\n"
crf = markova.CRF(template=template, scheme="bio", c2=0.05, threads=1).fit(X, y)
print(crf.explain(["Paris", "Jones", "wrote", "to", "Jordan", "from", "New", "York"]).svg, end="")
