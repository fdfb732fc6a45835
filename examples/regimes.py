"""Regimes in daily returns with gaps: choose their number, refit monthly, backtest and run live.

The returns are simulated, with a calm and a wild regime.
"""

import pickle
from pathlib import Path

import markova
import numpy as np
from markova.hmm import GaussianHMM

MONTH = 21


def main() -> None:
    draw = np.random.default_rng(0)
    truth = markova.MarkovChain([[0.99, 0.01], [0.03, 0.97]]).sample(2500, random_state=0)
    returns = draw.normal(0.001, np.where(truth, 0.02, 0.005))
    returns[draw.random(len(returns)) < 0.03] = np.nan

    past = returns[:2000]
    fits = (GaussianHMM(states, n_init=3).fit(past) for states in range(2, 6))
    model = min(fits, key=lambda fitted: fitted.bic(past))
    wild = model.covars_.ravel().argmax()
    print("Regimes:", model.n_components)

    # A refit starts from the last model, so states keep their meanings. `filter` never looks ahead.
    alarms: list[bool] = []
    for today in range(2000, len(returns), MONTH):
        model.set_params(init_params="", n_init=1).fit(returns[:today])
        alarms += list(model.filter(returns[: today + MONTH])[today:, wild] > 0.5)
    print(f"Right on {np.mean(np.array(alarms) == truth[2000:]):.0%} of the days")

    saved = Path("filter.pickle")
    saved.write_bytes(pickle.dumps(model.start_filter(returns)))
    tomorrow = pickle.loads(saved.read_bytes())
    print(f"After a fall of 5%, P(wild) = {tomorrow.step(-0.05)[wild]:.2f}")


if __name__ == "__main__":
    main()
