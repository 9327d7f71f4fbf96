//! Jobs in other namespaces, and of other users.
