//! Every number that Perfolio shows: call trees, tables, selections and diffs.
