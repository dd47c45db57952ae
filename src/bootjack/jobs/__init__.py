"""A package for each command that computes. Each exports these, lazily where they are slow to import:

Study, Manifest: its keys, and its record in the store, whose summary words the result.
load(source, store, keeper): a new job, on a table that has been read. Snapshots go to `keeper`.
reopen(store, run, overrides): a stored job, on its own snapshot.
exhibits(store, manifest): its report's plots and tables.
methods_sentences(store, manifest, members): its part of the report's paragraph on methods.

A command whose study may name no table has load_fitted(study, store) for that case, and as_scoring(job) for its nights.

A night compares predictions with the reference's if the command also has:

stored_predictions(store, manifest): one for each row that was held out.
unlabelled_predictions(source, target): by model, of a table with no outcomes. Only a fixed model has these.

A night is another command's job with a verdict added, so `nightly` has no `Study` or `load`.
"""
