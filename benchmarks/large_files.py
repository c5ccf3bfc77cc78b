"""Regression on files that are read a part at a time. Each run has its own process (Linux)."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, at_most, check_same

MILLION = 1_000_000
RUN = """
import json, re, sys, time
import pandas, pyarrow.parquet
from coopgame.plugins import regression
path, started = sys.argv[1], time.process_time()
{work}
seconds = time.process_time() - started
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(json.dumps([seconds, peak, values]))
"""
ANALYSE = "values = regression.importance('y ~ .', path).table.shapley.tolist()"
ANALYSE_DASK = """
import dask.dataframe
dask.config.set(scheduler="threads", num_workers=2)
values = regression.importance("y ~ .", dask.dataframe.read_parquet(path)).table.shapley.tolist()
"""
READ = {
    "CSV": "values = sum(map(len, pandas.read_csv(path, chunksize=100_000)))",
    "Parquet": "values = sum(len(batch.to_pandas()) "
    "for batch in pyarrow.parquet.ParquetFile(path).iter_batches())",
}


def run(work, path):
    """The processor's seconds, the peak megabytes and the result."""
    return json.loads(subprocess.check_output([sys.executable, "-c", RUN.format(work=work), path]))


def write(frame, path, copies):
    if path.suffix == ".csv":
        header, rows = frame.to_csv(index=False).split("\n", 1)
        with path.open("w") as file:
            file.writelines([header + "\n", *[rows] * copies])
    else:
        import pyarrow.parquet

        table = pyarrow.concat_tables([pyarrow.Table.from_pandas(frame)] * copies)
        pyarrow.parquet.write_table(table, path, row_group_size=MILLION, use_dictionary=["region"])


def sample():
    """Some rows and their Shapley values, which copies of the rows leave as they are."""
    from coopgame.plugins import regression

    rng, rows = np.random.default_rng(0), 100_000
    frame = pd.DataFrame(rng.normal(size=(rows, 8)) + rng.normal(size=(rows, 1))).add_prefix("x")
    frame["y"] = frame @ rng.normal(size=8) + rng.normal(size=rows)
    frame = frame.round(4).assign(region=rng.choice(["north", "south", "east", "west"], rows))
    return frame, regression.importance("y ~ .", frame).table.shapley


def flat_memory(work, peaks):
    ratio = peaks[1] / peaks[0]
    measured = f"{ratio:.2f}x ({peaks[1]:.0f} MB against {peaks[0]:.0f} MB)"
    return Row(f"Peak memory, {work}", "1 million rows", measured, "at most 1.2x", ratio <= 1.2)


def bench_large_files():
    frame, expected = sample()
    for kind, read in READ.items():
        with tempfile.TemporaryDirectory() as folder:
            path, peaks = Path(folder, f"rows.{kind.lower()}"), []
            for count in (MILLION, 10 * MILLION):
                write(frame, path, count // len(frame))
                seconds, peak, values = run(ANALYSE, path)
                check_same(values, expected)
                peaks.append(peak)
            reading, _, _ = run(read, path)
        work = f"10 million rows of {kind}, 8 numbers and a factor"
        yield flat_memory(work, peaks)
        target = 2 if kind == "CSV" else 4
        yield at_most(f"Importance, {work}", "just reading it", seconds, reading, target=target)


def bench_dask():
    (frame, expected), peaks = sample(), []
    for count in (MILLION, 10 * MILLION):
        with tempfile.TemporaryDirectory() as folder:
            for part in range(count // len(frame)):
                write(frame, Path(folder, f"{part}.parquet"), 1)
            _, peak, values = run(ANALYSE_DASK, folder)
        check_same(values, expected)
        peaks.append(peak)
    yield flat_memory("10 million rows in Dask partitions of 100,000, on 2 threads", peaks)
