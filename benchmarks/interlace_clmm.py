"""Times interlace-lme's clmm, as clmm.R times R's: python benchmarks/interlace_clmm.py FILE"""

import json
import sys
import time

import interlace
import pandas as pd

frame = pd.read_csv(sys.argv[1])
start, cpu = time.perf_counter(), time.process_time()
fit = interlace.clmm("rating ~ 1", frame, groups=["item", "participant"], link="probit")
times = {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu}
print(json.dumps(times | {"log_likelihood": float(fit.llf)}))
