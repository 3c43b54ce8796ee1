"""Cluster a log, then mine and check each cluster with ProM: the table of CoTraDiC's study.

python examples/prom_alpha.py PROM_FOLDER LOG [K]
"""

import sys

from cotrace_prom import ProM

if len(sys.argv) not in (3, 4):
    sys.exit(__doc__)

with ProM(sys.argv[1]) as prom:
    xlog = prom.read(sys.argv[2])
    result = prom.cluster(xlog, k=int(sys.argv[3]) if sys.argv[3:] else 2)
    for sublog in prom.sublogs(result):  # XLogs, for any of ProM's plugins
        print(f"{sublog.getAttributes()['concept:name']}, {len(sublog):,} cases")
    print(f"\n{prom.evaluate(result, miner='alpha++', time_limit=60)}")
