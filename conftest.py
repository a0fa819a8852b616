import os

# Parallel test workers already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["QCIRCSIM_CACHE"] = ""
os.environ["MPLBACKEND"] = "Agg"

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
