"""A package for each command that computes. Each exports these, lazily where they are slow to import:

Study, Manifest: its keys, and its record in the store, whose summary words the result.
load(source, store, keeper): a new job, on a table that has been read. Snapshots go to `keeper`.
reopen(store, run, overrides): a stored job, on its own snapshot.
exhibits(store, manifest): its report's plots and tables.
methods_sentences(store, manifest, members): its part of the report's paragraph on methods.

A night is another command's job with a verdict added, so `nightly` has only `reopen` and `exhibits`.
"""
