"""Times interlace-lme's clmm, as clmm.R times R's: python benchmarks/interlace_clmm.py FILE"""

import json
import sys
import time

import interlace
import numpy as np
import pandas as pd

frame = pd.read_csv(sys.argv[1])
# It fails on a model with no fixed effect, so it gets one that is pure noise.
frame["noise"] = np.random.default_rng(0).normal(size=len(frame))
start, cpu = time.perf_counter(), time.process_time()
fit = interlace.clmm("rating ~ noise", frame, groups=["item", "participant"], link="probit")
times = {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu}
print(json.dumps(times | {"log_likelihood": float(fit.llf)}))
