"""Times log-domain sweeps of a Markov problem in SciPy, for `benches/decision.rs`.

Standard input holds four float64 for each transition: state, next state, probability, state's cost.
It prints the seconds of one sweep and the sum of the last values. The temperature is 1.
"""

import json
import sys
import time

import numpy as np
from scipy.sparse import csr_array


def main() -> None:
    sweeps = int(sys.argv[1])
    states, nexts, shares, costs_by_entry = np.frombuffer(sys.stdin.buffer.read()).reshape(-1, 4).T
    passive = csr_array((shares, (states.astype(np.int32), nexts.astype(np.int32))))
    firsts, lengths = passive.indptr[:-1], np.diff(passive.indptr)
    costs, log_shares = costs_by_entry[firsts], np.log(passive.data)

    values, start = costs, time.perf_counter()
    for _ in range(sweeps):
        terms = log_shares - values[passive.indices]
        peaks = np.maximum.reduceat(terms, firsts)
        terms -= np.repeat(peaks, lengths)
        values = costs - peaks - np.log(np.add.reduceat(np.exp(terms, out=terms), firsts))
    print(json.dumps([(time.perf_counter() - start) / sweeps, values.sum()]))


if __name__ == "__main__":
    main()
