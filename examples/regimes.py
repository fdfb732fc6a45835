"""Regimes in daily returns with gaps: choose their number, refit monthly, backtest and run live.

The returns are simulated, with a calm and a wild regime. This saves two files where it is run.
"""

import pickle
from pathlib import Path

import markova
import numpy as np
from markova.hmm import GaussianHMM

MONTH = 21
MODEL, FILTER = Path("regimes.model"), Path("filter.pickle")


def main() -> None:
    draw = np.random.default_rng(0)
    truth = markova.MarkovChain([[0.99, 0.01], [0.03, 0.97]]).sample(2500, random_state=0)
    returns = draw.normal(0.001, np.where(truth, 0.02, 0.005))
    returns[draw.random(len(returns)) < 0.03] = np.nan

    # 1. Fit 2 to 5 states, each from three starts, and let BIC choose. NaN is a missing day.
    past = returns[:2000]
    fits = (GaussianHMM(states, n_init=3).fit(past) for states in range(2, 6))
    model = min(fits, key=lambda fitted: fitted.bic(past))
    model.save(MODEL)
    wild = model.covars_.ravel().argmax()
    print("Regimes:", model.n_components)

    # 2. Each month's fit starts from the last model, so the states keep their meanings.
    # 3. Backtest on `filter`, which unlike `predict_proba` never looks ahead.
    alarms: list[bool] = []
    for today in range(len(past), len(returns), MONTH):
        model = markova.load(MODEL).set_params(init_params="").fit(returns[:today])
        model.save(MODEL)
        alarms += list(model.filter(returns[: today + MONTH])[today:, wild] > 0.5)
    print(f"Right on {np.mean(np.array(alarms) == truth[len(past) :]):.0%} of the days")

    # Live, each day is a new process. A filter holds its model, so start a new one after a refit.
    FILTER.write_bytes(pickle.dumps(model.start_filter(returns)))
    for change in (0.002, np.nan, -0.05):
        live = pickle.loads(FILTER.read_bytes())
        print(f"After a return of {change}, P(wild) = {live.step(change)[wild]:.2f}")
        FILTER.write_bytes(pickle.dumps(live))


if __name__ == "__main__":
    main()
