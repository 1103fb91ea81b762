"""The files of a benchmark that is one file of tasks, with unit tests or reference circuits."""
