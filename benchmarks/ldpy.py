"""One protocol in multi-freq-ldpy, which has its own environment. It prints JSON."""

import json
import sys
import time

import numpy as np
from multi_freq_ldpy.pure_frequency_oracles import GRR, LH, UE


def main(protocol: str, file: str, size: str, epsilon: str) -> None:
    k, e = int(size), float(epsilon)
    client, aggregate = {
        "response": (GRR.GRR_Client, lambda reports: GRR.GRR_Aggregator_MI(reports, k, e)),
        "unary": (UE.UE_Client, lambda reports: UE.UE_Aggregator_MI(reports, e)),
        "hashing": (LH.LH_Client, lambda reports: LH.LH_Aggregator_MI(reports, k, e)),
    }[protocol]
    reports = [client(each, k, e) for each in np.load(file).tolist()]
    aggregate(reports[:10])  # Numba compiles here.
    began = time.perf_counter()
    shares = aggregate(reports)
    print(json.dumps({"seconds": time.perf_counter() - began, "shares": shares.tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
