import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from markova import CRF

TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]\nB"


def fit(data):
    return CRF(template=TEMPLATE, threads=2).fit(*data)


def fit_and_predict(data, model):
    return fit(data).to_bytes(), model.predict(data[0])


def test_f24_threads_share_one_model(corpus):
    X, y = corpus(300)
    model = fit((X, y))
    X = [x * 5 for x in X]

    def answers(x):
        labels = model.tagger_.tag(x)
        return labels, model.predict_marginals([x]), model.tagger_.probability(labels)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, X)) == list(map(answers, X))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_fit_then_a_child_fits_the_same_then_fit(corpus, method):
    data = corpus(4000)
    model = fit(data)
    with multiprocessing.get_context(method).Pool(1) as pool:
        in_child = pool.apply_async(fit_and_predict, (data, model)).get(timeout=120)
    assert in_child == fit_and_predict(data, model) and in_child[0] == model.to_bytes()


def test_f29_another_thread_runs_and_ctrl_c_stops_training(corpus):
    model = CRF("ap", template=TEMPLATE, max_iterations=10**9)
    started = threading.Event()
    main = threading.get_ident()
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(
        target=lambda: started.wait() and signal.pthread_kill(main, signal.SIGINT)
    )
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*corpus(2000), callback=lambda _: started.set())
    thread.join()
    signal.signal(signal.SIGINT, earlier)
    assert model.classes_ is None
