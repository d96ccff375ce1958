"""Running learners over a dataset's tasks, and keeping the results.

`evaluation`, `exporting` and `diagnosis` are the work of `iggp evaluate`, `export` and `doctor`. A *plan* says
which jobs a run has, under the `protocols` that it asks for. `job` does one, and `batch` judges those of a task. The
*store* is the run's folder. It keeps a *row* of fields for each finished job, from which `table` makes
`results.csv`, and one *record* of what the run was made with.
"""
