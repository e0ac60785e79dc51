"""dpmm's AIM with its defaults, in its own environment: codes in one file, its rows in another."""

import sys

import numpy as np
import pandas as pd
from dpmm.models.aim import AIMGM


def main(given: str, made: str, epsilon: str, delta: str) -> None:
    table = pd.DataFrame(np.load(given).T).rename(columns=str)
    model = AIMGM(float(epsilon), float(delta), domain=(table.max() + 1).to_dict())
    model.fit(table)
    np.save(made, model.generate(len(table))[table.columns].to_numpy(int).T)


if __name__ == "__main__":
    main(*sys.argv[1:])
