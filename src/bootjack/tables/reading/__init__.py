"""From a file, a loader or a generator to a table with named, typed columns."""
